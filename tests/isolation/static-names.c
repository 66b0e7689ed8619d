// A static program may use the names that the runtime uses inside.
// RUN: %bailey-cc -static %s -o %t && %t
int fatal, mechanisms;

int region_create(void) {
    return fatal + mechanisms;
}

int main(void) {
    return region_create();
}
