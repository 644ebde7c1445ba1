#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] = "usage: sim seeds FIRST COUNT [FAILURES]  play that many seeds, up to that many failures\n"
                            "       sim seed SEED                     play one, with its trace\n"
                            "       sim stories [NAME]                play the stories, or one with its trace\n"
                            "       sim serve                         answer a script on standard input\n";

static int64_t number(const char *text)
{
    return strtoll(text, NULL, 10);
}

int main(int argc, char **argv)
{
    int status = 2;
    if (argc >= 4 && text_equal(argv[1], "seeds"))
        status = seeds_play(number(argv[2]), number(argv[3]), argc > 4 ? number(argv[4]) : 1);
    else if (argc == 3 && text_equal(argv[1], "seed"))
        status = seeds_replay(number(argv[2]));
    else if (argc >= 2 && text_equal(argv[1], "stories"))
        status = stories_play(argv[2]);
    else if (argc == 2 && text_equal(argv[1], "serve"))
        status = serve_commands();
    else
        fputs(usage, stderr);
    catalog_reset();
    return status;
}
