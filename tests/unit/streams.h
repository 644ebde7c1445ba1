/* Runs the program's commands with their standard streams caught. */
#ifndef TESTS_UNIT_STREAMS_H
#define TESTS_UNIT_STREAMS_H

extern char printed[2][1 << 18];
#define OUT printed[0]
#define ERR printed[1]

/* The arguments follow the program's name, and are split at spaces. Returns the exit status. */
int run_drover(const char *input, const char *arguments);

#endif
