/* Runs another program without blocking the loop, and collects what it prints. */
#ifndef OPERATOR_IO_COMMAND_H
#define OPERATOR_IO_COMMAND_H

#include "base/buf.h"
#include "base/error.h"
#include "base/text.h"
#include "operator/io/io.h"

struct command;

struct command_options {
    const char *program; /* looked up in PATH unless it has a slash */
    names arguments;
    names environment; /* NAME=VALUE, laid over our own */
    int timeout_ms;
    size_t output_bytes_max;
};

/* failure is NULL if the program exited with status 0. Both are borrowed for this call, which ends the handle. */
typedef void command_done_fn(void *context, const struct buf *output, const char *failure);

/* The program gets no input and shares our standard error. NULL if it cannot be started. */
struct command *command_start(struct io *io, const struct command_options *options, command_done_fn *on_done,
                              void *context, struct error *err);
/* Kills the program and its children. Accepts NULL. */
void command_cancel(struct command *command);

#endif
