// The part of the interface that the service uses, with no domain behind it.
#include <bailey/domain.h>
#include <stdlib.h>

bailey_domain *bailey_domain_create(const bailey_domain_options *options) {
    return malloc(1);
}

void *bailey_domain_alloc(bailey_domain *domain, size_t size) {
    return malloc(size);
}

int bailey_domain_free(bailey_domain *domain, void *block) {
    free(block);
    return BAILEY_OK;
}

int bailey_domain_call(bailey_domain *domain, long (*function)(void *), void *argument, long *result) {
    *result = function(argument);
    return BAILEY_OK;
}
