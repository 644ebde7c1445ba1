/* A cluster's users and roles, whichever engine they are for, and Elasticsearch's file format for them. */
#ifndef OPERATOR_PKI_REALM_H
#define OPERATOR_PKI_REALM_H

#include "operator/pki/maker.h"

/* In the realm Secret, while spec.auth names any Secret. */
#define KEY_SOURCES "sources.json"

struct realm {
    json_t *hashes;  /* {USER: HASH} */
    json_t *members; /* {ROLE: {USER: true}} */
    json_t *roles;   /* {ROLE: DEFINITION} */
    json_t *tokens;  /* {NAME: HASH} */
    /* The last good content of each Secret in spec.auth: {"FIELD/SECRET": {hashes, members, roles}} */
    json_t *sources;
};

struct realm realm_new(void);
void realm_free(struct realm *realm);

/* Returns true if a text is not empty, and stays one field of one line. */
bool realm_is_field(const char *text, const char *separators);
/* False if either name cannot be written to the file. */
bool realm_add_member(struct realm *realm, const char *role, const char *user);
/* `roles` is joined by commas or line endings, and may be NULL. Returns false if it had to skip a role. */
bool realm_add_roles(struct maker *maker, struct realm *realm, const char *user, const char *roles);
void realm_remove_user(struct realm *realm, const char *user);

/* Line numbers, from 1, or 0 for none. */
struct realm_mistakes {
    int malformed;  /* the first line that is not NAME:VALUE. Reading stopped there */
    int skipped;    /* the first line with a member whose name is not usable. The other members were read */
    int other_hash; /* the first line whose hash is not bcrypt */
};
/* The text of `users` and of `users_roles`, which may be NULL. */
struct realm_mistakes realm_read_users(struct maker *maker, struct realm *realm, const char *text);
struct realm_mistakes realm_read_members(struct maker *maker, struct realm *realm, const char *text);
bool realm_is_bcrypt(const char *hash);
/* Writes `hashes`, `members` or `tokens` to a key of a Secret's data. */
void realm_write_lines(json_t *data, const char *key, const json_t *entries);

/* Reads KEY_SOURCES into a realm whose hashes and roles have been read already. */
void realm_read_sources(struct maker *maker, struct realm *realm);
void realm_write_sources(struct maker *maker, const struct realm *realm, json_t *data);
bool realm_role_had_source(const struct realm *realm, const char *role);

#endif
