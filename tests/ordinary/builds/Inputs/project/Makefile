CFLAGS ?= -O2 -Wall -Werror
CPPFLAGS += -MMD -MP

program: main.o libsession.a
	$(CC) $(LDFLAGS) -o $@ $^

libsession.a: session.o
	$(AR) rcs $@ $^

-include main.d session.d
