#include "operator/render/scripts.h"

#include "operator/render/object.h"

/* Defines `symbol` as a file's text. The path is relative to the repository's root, where make runs. */
#define EMBED(symbol, file)                                                                                            \
    __asm__(".pushsection .rodata\n"                                                                                   \
            ".globl " #symbol "\n" #symbol ":\n"                                                                       \
            ".incbin \"operator/render/scripts/" file "\"\n"                                                           \
            ".byte 0\n"                                                                                                \
            ".popsection\n")

extern const char scripts_prepare[], scripts_probe[], scripts_port_probe[], scripts_pre_stop[];
EMBED(scripts_prepare, SCRIPT_PREPARE);
EMBED(scripts_probe, SCRIPT_PROBE);
EMBED(scripts_port_probe, SCRIPT_PORT_PROBE);
EMBED(scripts_pre_stop, SCRIPT_PRE_STOP);

void scripts_add(json_t *data)
{
    object_set_encoded(data, SCRIPT_PREPARE, scripts_prepare);
    object_set_encoded(data, SCRIPT_PROBE, scripts_probe);
    object_set_encoded(data, SCRIPT_PORT_PROBE, scripts_port_probe);
    object_set_encoded(data, SCRIPT_PRE_STOP, scripts_pre_stop);
}
