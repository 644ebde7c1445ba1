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

extern const char scripts_suspend[], scripts_ask_engine[], scripts_keystore[], scripts_beat[];
EMBED(scripts_suspend, SCRIPT_SUSPEND);
EMBED(scripts_ask_engine, SCRIPT_ASK_ENGINE);
EMBED(scripts_keystore, SCRIPT_KEYSTORE);
EMBED(scripts_beat, SCRIPT_BEAT);
EMBED(scripts_opensearch_roles, SCRIPT_OPENSEARCH_ROLES);

void scripts_add(const struct spec *spec, json_t *data)
{
    if (spec->secure_settings)
        render_object_set_encoded(data, SCRIPT_KEYSTORE, scripts_keystore);
    if (spec_is_monitored(spec))
        render_object_set_encoded(data, SCRIPT_BEAT, scripts_beat);
    render_object_set_encoded(data, SCRIPT_SUSPEND, scripts_suspend);
    render_object_set_encoded(data, SCRIPT_ASK_ENGINE, scripts_ask_engine);
    render_object_set_encoded(data, SCRIPT_PREPARE, scripts_prepare);
    render_object_set_encoded(data, SCRIPT_PROBE, scripts_probe);
    render_object_set_encoded(data, SCRIPT_PORT_PROBE, scripts_port_probe);
    render_object_set_encoded(data, SCRIPT_PRE_STOP, scripts_pre_stop);
}
