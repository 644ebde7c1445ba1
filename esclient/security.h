/* Requests about users and roles. What they point to lives in the arena. */
#ifndef ESCLIENT_SECURITY_H
#define ESCLIENT_SECURITY_H

#include "base/json.h"
#include "esclient/requests.h"

enum { HTTP_UNAUTHORIZED = 401 };

/* A node answers this by itself, for any user whose password it accepts. */
struct http_request es_authenticate(enum distribution distribution);

struct http_request es_get_uuid(void);

/* The rest are for OpenSearch's security plugin. */
enum security_kind { SECURITY_USER, SECURITY_ROLE };

struct http_request es_get_security(struct arena *arena, enum security_kind kind);
/* A NULL body deletes the user or role. */
struct http_request es_put_security(struct arena *arena, enum security_kind kind, const char *name, const char *body);
/* Makes every node forget the logins that it has accepted. */
struct http_request es_flush_security_cache(void);
/* The object in a reply, which the caller releases, or NULL with the plugin's reason in `err`. */
json_t *es_read_security(const struct http_reply *reply, struct error *err);

#endif
