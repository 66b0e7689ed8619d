/* Stands for a library built without Bailey that is handed a struct with a callback in it. */
struct lent;

void foreign_borrow(struct lent *object) {
    (void)object;
}
