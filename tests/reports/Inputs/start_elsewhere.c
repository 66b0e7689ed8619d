// start_elsewhere FOLDER PROGRAM [USER-ID]
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 3 || chdir(argv[1]) || (argc > 3 && setuid(strtoul(argv[3], NULL, 10))))
        return 2;
    return execl(argv[2], argv[2], (char *)NULL);
}
