#include "tests/unit/streams.h"

#include "base/mem.h"
#include "operator/cli/cli.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

char printed[2][1 << 18];

int run_drover(const char *input, const char *arguments)
{
    struct arena arena = {0};
    char *argv[16] = {"drover"};
    int argc = 1;
    for (char *rest = arena_string(&arena, arguments); rest != NULL;)
        argv[argc++] = strsep(&rest, " ");

    FILE *files[3];
    int saved[3];
    fflush(NULL);
    for (int fd = 0; fd < 3; fd++) {
        files[fd] = tmpfile();
        saved[fd] = dup(fd);
        dup2(fileno(files[fd]), fd);
    }
    ssize_t written = pwrite(STDIN_FILENO, input, strlen(input), 0);
    clearerr(stdin);
    int status = cli_main(argc, argv);
    fflush(NULL);
    memset(printed, 0, sizeof(printed));
    for (int fd = 0; fd < 3; fd++) {
        dup2(saved[fd], fd);
        close(saved[fd]);
        if (fd > 0)
            assert_true(pread(fileno(files[fd]), printed[fd - 1], sizeof(printed[0]) - 1, 0) >= 0);
        fclose(files[fd]);
    }
    assert_int_equal(written, strlen(input));
    arena_free(&arena);
    return status;
}
