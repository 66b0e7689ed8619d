long reveal(long value) {
    return value;
}
