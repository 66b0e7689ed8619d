/* Stands for a library built without Bailey that is handed a struct with a callback in it. */
struct offered;

void foreign_receive(struct offered *object) {
    (void)object;
}
