/* Runs the pods' scripts as the leanest images do: without root, and with only bash, curl and BusyBox. The copies that
 * run differ from the originals only in the mounts' directory and the engine's ports. */
#include "tests/unit/check.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOURCES "operator/render/scripts"

enum { NOBODY = 65534 };

static struct {
    struct arena arena;
    char *root;
    pid_t engine;
} pod;

/* Any complaint of a tool fails a test, since the scripts carry on after some. */
static const char prelude[] = "exec 3>trace; BASH_XTRACEFD=3; set -ex\n"
                              "soon() { for _ in $(seq 600); do \"$@\" && return; sleep 0.1; done; false; }\n"
                              "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n"
                              "run() { bash \"$PWD/mnt/scripts/$1\" \"${@:2}\" 2>>errors; }\n"
                              "start() { bash \"$PWD/mnt/scripts/$1\" \"${@:2}\" >>output 2>>errors & }\n";

static int shell(const char *commands, bool in_pod)
{
    pid_t child = fork();
    if (child == 0) {
        char *const argv[] = {"bash", "-c", (char *)commands, NULL};
        char *const env[] = {CONCAT(&pod.arena, "PATH=", pod.root, "/bin"), CONCAT(&pod.arena, "TMPDIR=", pod.root),
                             "POD_NAME=c-0", "READINESS_PROBE_PROTOCOL=http", NULL};
        if (!in_pod)
            execvp("bash", argv);
        else if (chdir(pod.root) == 0 &&
                 (geteuid() != 0 || (setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0)))
            execve("bin/bash", argv, env);
        _exit(127);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void expect_in_pod(const char *commands)
{
    if (shell(CONCAT(&pod.arena, prelude, commands, "\ntest ! -s errors"), true) == 0)
        return;
    shell(CONCAT(&pod.arena, "cd ", pod.root, " && tail -n 5 trace errors"), false);
    fail();
}

/* Gives every request the answer that both the probe and a reload hope for. */
static void serve(int listener)
{
    static const char reply[] = "HTTP/1.0 200 OK\r\n\r\n{\"master_node\":\"m\",\"failed\":0}";
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int peer; (peer = accept(listener, NULL, NULL)) >= 0; close(peer)) {
        char request[4096];
        if (read(peer, request, sizeof(request)) > 0)
            send(peer, reply, strlen(reply), MSG_NOSIGNAL);
    }
    _exit(0);
}

static int set_up(void **state)
{
    (void)state;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t bytes = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, bytes), 0);
    assert_int_equal(listen(listener, 8), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &bytes), 0);
    if ((pod.engine = fork()) == 0)
        serve(listener);
    close(listener);

    pod.root = mkdtemp(arena_string(&pod.arena, "/tmp/drover-test-XXXXXX"));
    assert_non_null(pod.root);
    return shell(
        arena_printf(&pod.arena,
                     "set -e; root=%s; busybox=$(command -v busybox) || { echo 'BusyBox is not installed'; exit 1; }\n"
                     "mkdir -p $root/bin $root/mnt/scripts; cp " SOURCES "/* $root/mnt/scripts; cd $root\n"
                     "sed -i -E \"s|/mnt/elastic-internal|$root/mnt|g; s/(host[:/])(9200|8080)/\\1%d/\" mnt/scripts/*\n"
                     "\"$busybox\" --install -s bin; ln -sf \"$(command -v bash)\" \"$(command -v curl)\" bin\n"
                     "((EUID != 0)) || chown -hR %d .",
                     pod.root, ntohs(address.sin_port), NOBODY),
        false);
}

static int tear_down(void **state)
{
    (void)state;
    kill(pod.engine, SIGKILL);
    waitpid(pod.engine, NULL, 0);
    int status = shell(CONCAT(&pod.arena, "chmod -R u+w ", pod.root, " && rm -r ", pod.root), false);
    arena_free(&pod.arena);
    return status;
}

static const char prepare[] =
    "mkdir -p home/{bin,config/jvm.options.d,plugins/p} mnt/{downward-api,elasticsearch-config,xpack-file-realm}\n"
    "mkdir mnt/elasticsearch-{bin,config,plugins}-local\n"
    "touch home/{bin/tool,config/jvm.options,plugins/p/jar} mnt/{elasticsearch-config/e.yml,xpack-file-realm/users}\n"
    "chmod 555 home/{bin/tool,plugins/p}; chmod 444 home/config/jvm.options\n"
    "printf '%s\\n' 'drover.operator/node-labels=\"zone\"' 'zone=\"a\"' >mnt/downward-api/annotations\n"
    "for _ in 1 2; do run prepare-fs.sh $PWD/home es >output; done\n"
    "test -x mnt/elasticsearch-bin-local/tool; test -f mnt/elasticsearch-plugins-local/p/jar\n"
    "test -L mnt/elasticsearch-config-local/e.yml; test -L mnt/elasticsearch-config-local/users\n"
    "test $(grep -c cache.ttl mnt/elasticsearch-config-local/jvm.options) = 1\n"
    "sed -i /^zone/d mnt/downward-api/annotations; rm -f output; start prepare-fs.sh $PWD/home es\n"
    "soon grep -qs 'label zone' output; sleep 0.3; echo 'zone=\"a\"' >>mnt/downward-api/annotations; wait $!";

static const char suspend[] = "run suspend.sh; mkdir mnt/startup; echo c-0 >mnt/startup/suspended_pods.txt\n"
                              "start suspend.sh; soon grep -qs suspended output";

static const char keystore[] =
    "mkdir -p home/{bin,config} mnt/secure-settings; echo one >mnt/secure-settings/a.b\n"
    "printf '%s\\n' \"#!$PWD/bin/bash\" 'echo \"$1\" >>\"$ES_PATH_CONF/x.keystore\"' >home/bin/x-keystore\n"
    "chmod +x home/bin/x-keystore; run keystore.sh fill $PWD/home x-keystore\n"
    "grep -q add-file home/config/x.keystore; mv mnt/secure-settings/{a.b,c.d}\n"
    "start keystore.sh follow $PWD/home x-keystore; soon grep -qs reloaded output; grep -q remove "
    "home/config/x.keystore";

static const char beat[] =
    "mkdir mnt/monitoring; echo x >mnt/monitoring/filebeat.yml\n"
    "printf '%s\\n' \"#!$PWD/bin/bash\" 'echo \"started $*\"' >bin/filebeat; chmod +x bin/filebeat\n"
    "start beat.sh filebeat; soon grep -qs 'started.*filebeat.yml' output";

static const char roles[] =
    "mkdir -p home/config/opensearch-security copy; echo 'ours:' >mnt/scripts/opensearch-roles\n"
    "printf '%s\\n' _meta: theirs: '  reserved: true' >home/config/opensearch-security/roles.yml\n"
    "run opensearch-roles.sh $PWD/home $PWD/copy; grep -q default_init copy/jvm.options\n"
    "test $(grep -c -e ours: -e 'reserved: false' copy/drover-security/roles.yml) = 2";

static const char *const cases[][2] = {
    {"prepare-fs.sh", prepare},
    {"suspend.sh", suspend},
    {"keystore.sh", keystore},
    {"beat.sh", beat},
    {"opensearch-roles.sh", roles},
    {"ask-engine.sh", "printf 'p\"w' >password; set +e; source mnt/scripts/ask-engine.sh\n"
                      "reply=$(PROBE_USERNAME=u PROBE_PASSWORD_PATH=password ask_engine / 2>>errors)\n"
                      "set -e; [[ $reply == *master_node* ]]"},
    {"readiness-probe-script.sh", "run readiness-probe-script.sh; test -e drover-was-ready"},
    {"readiness-port-script.sh", "run readiness-port-script.sh"},
    {"pre-stop-hook-script.sh", "PRE_STOP_ADDITIONAL_WAIT_SECONDS=0 run pre-stop-hook-script.sh"},
};

static void the_script_works(void **state)
{
    expect_in_pod(*state);
}

static void every_script_has_a_case(void **state)
{
    (void)state;
    DIR *directory = opendir(SOURCES);
    assert_non_null(directory);
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        bool found = entry->d_name[0] == '.';
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            found |= strcmp(entry->d_name, cases[i][0]) == 0;
        if (!found)
            fail_msg("%s is never run", entry->d_name);
    }
    closedir(directory);
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(cases) + 1] = {cmocka_unit_test(every_script_has_a_case)};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[i + 1] = (struct CMUnitTest){cases[i][0], the_script_works, set_up, tear_down, (void *)cases[i][1]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
