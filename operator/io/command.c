#include "operator/io/command.h"

#include "operator/io/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The exit is polled for: SIGCHLD belongs to the whole process, and a child of the program may keep the pipe open. */
enum { POLL_MS = 10, READ_BYTES = 4096 };

struct command {
    struct io *io;
    pid_t pid; /* 0 once reaped */
    int output_fd;
    struct buf output;
    size_t output_bytes_max;
    int64_t deadline_ms;
    struct io_timer *poll;
    command_done_fn *on_done;
    void *context;
};

void command_cancel(struct command *command)
{
    if (command == NULL)
        return;
    if (command->pid > 0) {
        kill(-command->pid, SIGKILL);
        kill(command->pid, SIGKILL); /* it may have left its group */
        waitpid(command->pid, NULL, 0);
    }
    close(command->output_fd);
    io_timer_free(command->poll);
    buf_free(&command->output);
    free(command);
}

static int read_output(struct command *command, struct error *err)
{
    char piece[READ_BYTES];
    for (ssize_t bytes; (bytes = read(command->output_fd, piece, sizeof piece)) > 0;) {
        if ((size_t)bytes > command->output_bytes_max - command->output.length)
            return error_set(err, "printed more than %zu bytes", command->output_bytes_max);
        buf_add(&command->output, piece, (size_t)bytes);
    }
    return 0;
}

/* 0 if the program is still running or has ended well. */
static int check(struct command *command, struct error *err)
{
    int status = 0;
    pid_t ended = waitpid(command->pid, &status, WNOHANG);
    if (ended != 0)
        command->pid = 0;
    if (ended < 0)
        return error_set(err, "its exit status is lost: %s", strerror(errno));
    if (read_output(command, err) != 0)
        return -1;
    if (ended == 0)
        return io_now_ms(command->io) < command->deadline_ms ? 0 : error_set(err, "did not finish in time");
    if (WIFSIGNALED(status))
        return error_set(err, "was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ? 0 : error_set(err, "exited with status %d", WEXITSTATUS(status));
}

static void on_poll(void *context)
{
    struct command *command = context;
    struct error err;
    bool failed = check(command, &err) != 0;
    if (!failed && command->pid > 0) {
        io_timer_set(command->poll, POLL_MS);
        return;
    }
    command->on_done(command->context, &command->output, failed ? err.message : NULL);
    command_cancel(command);
}

static void set_variable(struct arena *arena, names *variables, const char *assignment)
{
    size_t name_bytes = strcspn(assignment, "=") + 1;
    EACH (variable, *variables) {
        if (strncmp(*variable, assignment, name_bytes) == 0) {
            *variable = assignment;
            return;
        }
    }
    *LIST_ADD(arena, *variables) = assignment;
}

static char *const *build_environment(struct arena *arena, const struct command_options *options)
{
    names variables = {0};
    for (char **variable = environ; *variable != NULL; variable++)
        *LIST_ADD(arena, variables) = *variable;
    EACH (variable, options->environment)
        set_variable(arena, &variables, *variable);
    *LIST_ADD(arena, variables) = NULL;
    return (char *const *)variables.items;
}

static char *const *build_arguments(struct arena *arena, const struct command_options *options)
{
    names arguments = {0};
    *LIST_ADD(arena, arguments) = options->program;
    EACH (argument, options->arguments)
        *LIST_ADD(arena, arguments) = *argument;
    *LIST_ADD(arena, arguments) = NULL;
    return (char *const *)arguments.items;
}

/* 0, or an errno value. */
static int spawn(pid_t *pid, const struct command_options *options, int output_fd)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    struct arena arena = {0};
    int code = posix_spawnp(pid, options->program, &files, &attributes, build_arguments(&arena, options),
                            build_environment(&arena, options));
    arena_free(&arena);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

struct command *command_start(struct io *io, const struct command_options *options, command_done_fn *on_done,
                              void *context, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(err, "cannot make a pipe: %s", strerror(errno));
        return NULL;
    }
    pid_t pid = 0;
    int code = spawn(&pid, options, ends[1]);
    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        error_set(err, "cannot be started: %s", strerror(code));
        return NULL;
    }
    evutil_make_socket_nonblocking(ends[0]);

    struct command *command = mem_alloc(sizeof *command);
    *command = (struct command){
        .io = io,
        .pid = pid,
        .output_fd = ends[0],
        .output_bytes_max = options->output_bytes_max,
        .deadline_ms = io_now_ms(io) + options->timeout_ms,
        .poll = io_timer_new(io, on_poll, command),
        .on_done = on_done,
        .context = context,
    };
    io_timer_set(command->poll, POLL_MS);
    return command;
}
