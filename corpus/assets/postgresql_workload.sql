create temporary table accounts (id int primary key, branch int, name text, balance numeric);
insert into accounts select n, n % 100, 'account ' || md5(n::text), n % 977 from generate_series(1, 30000) n;
create index on accounts (name);
analyze accounts;
do $$ begin for n in 1..8000 loop update accounts set balance = balance + n where id = n * 7 % 30000; end loop; end $$;
do $$ begin for n in 1..1000 loop execute 'select balance from accounts where id = ' || n; end loop; end $$;
select sum(total) as result from (select sum(balance) as total from accounts group by branch) branches;
select count(*) as result from accounts a join accounts b on a.id = b.id + b.branch where a.name < b.name;
select max(rank) as result from (select rank() over (partition by branch order by balance, name) from accounts) ranked;
