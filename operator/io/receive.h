/* Buffers a call's reply as it arrives, within the limits for one reply and for those of all engines together. */
#ifndef OPERATOR_IO_RECEIVE_H
#define OPERATOR_IO_RECEIVE_H

#include "operator/io/call.h"

/* Makes libcurl deliver the headers and the body of the call's transfer here. */
void receive_start(struct io_call *call);
int receive_status(const struct io_call *call);
/* Returns why the finished transfer gave no whole reply, or NULL if it gave one. */
const char *receive_failure(const struct io_call *call, CURLcode result);
void receive_add_to_body(struct io_call *call, const char *data, size_t bytes);
void receive_drop_body(struct io_call *call);

#endif
