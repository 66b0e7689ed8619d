/* A Python extension with a type of its own. The interpreter writes some of the type's slots, and this calls them. */
#include <Python.h>

typedef struct {
    PyObject base;
    long (*step)(long);
    long value;
} Counter;

static long increment(long value) {
    return value + 1;
}

static PyObject *counter_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    Counter *counter = (Counter *)type->tp_alloc(type, 0);
    if (counter)
        counter->step = increment;
    return (PyObject *)counter;
}

static void counter_free(PyObject *self) {
    Py_TYPE(self)->tp_free(self);
}

static PyObject *counter_advance(PyObject *self, PyObject *callback) {
    Counter *counter = (Counter *)self;
    counter->value = counter->step(counter->value);
    PyObject *arguments = Py_BuildValue("(l)", counter->value);
    PyObject *result = Py_TYPE(callback)->tp_call(callback, arguments, NULL);
    Py_DECREF(arguments);
    return result;
}

static PyMethodDef methods[] = {{"advance", counter_advance, METH_O, NULL}, {NULL}};

static PyTypeObject counter_type = {
    .ob_base.ob_base.ob_refcnt = 1,
    .tp_name = "counter.Counter",
    .tp_basicsize = sizeof(Counter),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = counter_new,
    .tp_dealloc = counter_free,
    .tp_methods = methods,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "counter", .m_size = -1};

PyMODINIT_FUNC PyInit_counter(void) {
    PyObject *module = PyModule_Create(&definition);
    return module && PyModule_AddType(module, &counter_type) == 0 ? module : NULL;
}
