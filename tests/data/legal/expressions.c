// Checked data behaves as ordinary data in every kind of expression, and operands are evaluated once.
// RUN: %same-as-plain
#include "../Inputs/legal.h"

#include <complex.h>
#include <stdarg.h>

typedef int four_ints __attribute__((vector_size(16)));
typedef float four_floats __attribute__((ext_vector_type(4)));

struct BAILEY_CHECKED everything {
    bool flag;
    unsigned char byte;
    int number;
    __int128 wide;
    float single;
    double real;
    long double extended;
    double complex point;
    four_ints vector;
    four_floats colour;
    const char *text;
    struct session *session;
    operation run;
    int grid[3][4];
};

struct bits {
    unsigned before : 3;
    BAILEY_CHECKED int level : 4;
    BAILEY_CHECKED bool admin : 1;
    unsigned between : 6;
    BAILEY_CHECKED unsigned long wide : 40;
    unsigned : 0;
    BAILEY_CHECKED unsigned last : 1;
    unsigned after : 7;
};

struct __attribute__((packed)) shared_unit {
    BAILEY_CHECKED unsigned admin : 1;
    char byte;
    BAILEY_CHECKED unsigned audited : 9;
};

union number {
    double real;
    long whole;
    char bytes[8];
};

struct small {
    BAILEY_CHECKED short level;
    BAILEY_CHECKED float share;
};

static int evaluations;

NOINLINE struct everything *counted(struct everything *all) {
    evaluations++;
    return all;
}

static void arithmetic(struct everything *all) {
    SHOW(all->number = 100);
    SHOW(counted(all)->number += 7);
    SHOW(((all->number -= 1), (all->number *= 3), (all->number /= 2), (all->number %= 100)));
    SHOW(((all->number <<= 4), (all->number >>= 1), (all->number |= 5), (all->number &= ~8), (all->number ^= 3)));
    SHOW(all->number *= 1.5);
    SHOW(counted(all)->number++);
    SHOW(--counted(all)->number);
    SHOW(all->byte = all->number = 300);
    SHOW(all->byte -= 50);
    SHOW(all->flag = 4);
    SHOW(all->flag--);
    SHOW(all->flag |= 2);
    SHOW((all->wide = (__int128)all->number << 70) >> 68);
    SHOW(++all->wide);
    SHOW(all->real = all->single = all->extended = 2.5);
    SHOW(all->extended++ + (all->single *= 2));
    SHOW(all->extended * all->single);
    all->real = __builtin_nan("");
    SHOW(all->real != all->real);
    all->real = -0.0;
    SHOW(__builtin_signbit(all->real) != 0);
    all->number += counted(all)->byte++;
    SHOW(all->number + all->byte);
    SHOW(__builtin_add_overflow(all->number, 5, &all->number));
    SHOW(all->number);
}

static void parts(struct everything *all) {
    all->point = 1 + 2 * I;
    all->point *= all->point;
    __imag__ all->point = 9;
    __real__ all->point += 1;
    SHOW(creal(all->point) + __imag__ all->point);
    all->vector = (four_ints){1, 2, 3, 4};
    all->vector += all->vector;
    all->vector[unknown(2)] = 50;
    all->vector[1]++;
    SHOW(all->vector[1] + all->vector[2]);
    all->colour = 1;
    all->colour.xz = all->colour.yw + 2;
    all->colour.w += 1;
    SHOW(all->colour.z + all->colour.w);
    int row = 0;
    all->grid[row++][unknown(3)] = 5;
    1 [all->grid][2] = 6;
    *(*(all->grid + 2) + 1) = 7;
    **all->grid += 8;
    SHOW(all->grid[0][3] + all->grid[1][2] + all->grid[2][1] + all->grid[0][0] + row);
}

static void pointers(struct everything *all) {
    struct session sessions[2] = {{"a", 1}, {"b", 2}};
    all->text = "abc";
    SHOW(*all->text++);
    SHOW(*(all->text += 1));
    all->session = sessions;
    (++all->session)->level += 4;
    SHOW(read_session(all->session));
    all->run = square;
    SHOW(all->run(3) + (*all->run)(4));
}

static void other_contexts(struct everything *all) {
    SHOW(sizeof all->grid + sizeof(counted(all)->number++) + _Alignof(__typeof__(all->wide)));
    SHOW(_Generic(all->byte, unsigned char: all->byte, default: -1));
    _Generic(0, int: all->number) = 2;
    __builtin_choose_expr(1, all->number, all->byte) += 1;
    (__extension__(all->number))++;
    SHOW(all->number ?: 9);
    SHOW(__builtin_constant_p(all->number) * 0 + __builtin_expect(all->number, 0));
    SHOW(offsetof(struct everything, grid[1][2]) + (size_t)&((struct everything *)0)->real);
    SHOW((char *)&all->real - (char *)all);
    SHOW(&all->number == &all->grid[0][0] || !all->grid[unknown(0)]);
    char sized[all->number];
    SHOW(sizeof sized);
    (void)all->number;
    __asm__("movl $6, %0" : "=r"(all->number));
    SHOW(all->number);
    __asm__("incl %0" : "+m"(all->number));
    SHOW(all->number);
    __typeof__(all->number) same_type = all->number;
    SHOW(same_type);
}

NOINLINE void bit_fields(struct bits *bits, struct shared_unit *unit) {
    SHOW(bits->level = 7);
    bits->before = 5;
    SHOW(++bits->level);
    bits->between--;
    SHOW(bits->admin = 8);
    SHOW(bits->wide = -1);
    bits->after = 99;
    bits->before ^= 7;
    SHOW(bits->wide >>= 3);
    SHOW(bits->last++);
    struct bits copy = *bits;
    copy.before++;
    SHOW(copy.before + copy.level + copy.admin + copy.between + copy.wide + copy.last + copy.after);
    unit->admin = 1;
    unit->audited = 300;
    memset(&unit->byte, 3, unknown(1));
    SHOW(unit->admin + unit->byte + unit->audited);
}

static void unions(void) {
    static BAILEY_CHECKED union number number = {.whole = 3};
    SHOW(number.bytes[0]);
    number.real = 1.0;
    number.bytes[unknown(0)] = 2;
    SHOW(number.whole);
    number = (union number)5L;
    SHOW(number.whole);
}

NOINLINE struct small doubled(struct small small) {
    small.level *= 2;
    return small;
}

NOINLINE struct session made(int level) {
    return (struct session){"a", level, 0, 2};
}

NOINLINE long variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    struct small small = va_arg(arguments, struct small);
    long sum = small.level + va_arg(arguments, struct session).level;
    va_end(arguments);
    return sum + count;
}

static void values(void) {
    struct small small = doubled(doubled((struct small){3, 0.5F}));
    struct session session = made(4), other;
    SHOW(small.level + doubled(small).level + made(5).level + (other = session).level);
    SHOW((small.level ? session : made(6)).quota + (evaluations++, other).level);
    session = made(session.level + 1);
    SHOW(read_session(&session) + variadic(2, small, session));

    // A struct may be copied before all of its fields have been given a value.
    struct session partial, *fresh = malloc(sizeof *fresh);
    partial.level = fresh->level = 8;
    other = partial;
    session = *fresh;
    SHOW(other.level + session.level);
    free(fresh);
}

int main(void) {
    struct everything *all = calloc(1, sizeof *all);
    arithmetic(all);
    parts(all);
    pointers(all);
    other_contexts(all);
    struct bits bits;
    struct shared_unit unit;
    memset(&bits, 0xff, sizeof bits);
    bit_fields(&bits, &unit);
    unions();
    values();
    SHOW(evaluations);
    free(all);
}
