# It names its compiler, so only bailey build can harden it.
CC = gcc

server: server.c
	$(CC) -g -O2 server.c -o server
