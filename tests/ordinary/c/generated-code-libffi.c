// libffi calls the program's functions, and makes closures that the program calls through slots.
// RUN: %same-as-plain -lffi
#include "ordinary.h"
#include <ffi.h>

static void closure_body(ffi_cif *cif, void *result, void **arguments, void *job) {
    *(ffi_sarg *)result = run_job(job) + *(int *)arguments[cif->nargs - 1];
}

int main(void) {
    ffi_cif cif;
    ffi_type *parameters[] = {&ffi_type_sint};
    REQUIRE(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, 1, &ffi_type_sint, parameters) == FFI_OK);
    int argument = 12;
    ffi_sarg result;
    ffi_call(&cif, FFI_FN(square), &result, (void *[]){&argument});
    printf("%d\n", (int)result);

    struct job captured, caller = {"", twice, 1000};
    init_job(&captured, 1);
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, (void **)&caller.run);
    REQUIRE(ffi_prep_closure_loc(closure, &cif, closure_body, &captured, (void *)caller.run) == FFI_OK);
    printf("%d\n", run_job(&caller));
    closure->fun(&cif, &result, (void *[]){&argument}, closure->user_data);
    printf("%d\n", (int)result);
    ffi_closure_free(closure);

    void *code;
    closure = ffi_closure_alloc(sizeof *closure, &code);
    REQUIRE(ffi_prep_closure_loc(closure, &cif, closure_body, &captured, code) == FFI_OK);
    printf("%d\n", ((operation)code)(2000));
    ffi_closure_free(closure);
    return 0;
}
