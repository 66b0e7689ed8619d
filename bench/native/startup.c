// The least program with a slot to protect, so that what it costs is the runtime's start.
static int succeed(void) {
    return 0;
}

int (*entry)(void) = succeed;

int main(void) {
    return entry();
}
