"""Certificates as a user would make them, with the openssl command."""

import subprocess
import tempfile
from pathlib import Path


def openssl(*args, stdin=None):
    return subprocess.run(["openssl", *map(str, args)], input=stdin, capture_output=True, text=True, check=True).stdout


def issue(subject, *extensions, issuer=None):
    """Returns a certificate and its RSA key in PKCS#1. `issuer` is such a pair; without one it is a CA."""
    with tempfile.TemporaryDirectory() as name:
        key, ca_cert, ca_key = (Path(name, each) for each in ("key", "ca.crt", "ca.key"))
        key.write_text(openssl("genrsa", "-traditional", "2048"))
        options = ["-key", key, "-subj", subject, "-days", "365"]
        if issuer:
            ca_cert.write_text(issuer[0])
            ca_key.write_text(issuer[1])
            options += ["-CA", ca_cert, "-CAkey", ca_key]
            extensions += ("basicConstraints=critical,CA:FALSE", "extendedKeyUsage=serverAuth,clientAuth")
        options += [word for each in extensions for word in ("-addext", each)]
        return openssl("req", "-x509", "-new", *options), key.read_text()


def field(cert, name):
    return openssl("x509", "-noout", f"-{name}", stdin=cert).strip()


def served_serial(address, port=9300):
    """Of the certificate on a node's port, which shows it before it refuses the client."""
    command = ["openssl", "s_client", "-tls1_2", "-connect", f"{address}:{port}"]
    return field(subprocess.run(command, input="", capture_output=True, text=True, timeout=30).stdout, "serial")
