#include "base/metric.h"

#include "base/text.h"

void metric_describe(struct buf *out, const char *name, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, text_ends(name, "_total") ? "counter" : "gauge");
}

void metric_sample(struct buf *out, const char *name, const char *labels, double value)
{
    buf_printf(out, "%s{%s} %.15g\n", name, labels, value);
}

void metric_write(struct buf *out, const char *name, const char *help, double value)
{
    metric_describe(out, name, help);
    buf_printf(out, "%s %.15g\n", name, value);
}
