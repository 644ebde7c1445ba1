"""A small asyncio client for the lab's API server. It is `admin`, whom the audit log leaves out."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

HOST, PORT = "10.200.0.1", 6443
LABEL = "elasticsearch.k8s.elastic.co/"

Json = dict[str, Any]
Key = tuple[str, str]  # namespace, name


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


def key_of(item: Json) -> Key:
    return item["metadata"]["namespace"], item["metadata"]["name"]


def cluster_of(item: Json) -> Key:
    """The cluster that a pod or StatefulSet belongs to."""
    return item["metadata"]["namespace"], item["metadata"]["labels"][LABEL + "cluster-name"]


async def read_head(reader: asyncio.StreamReader) -> tuple[list[str], dict[str, str]]:
    """The words of an HTTP message's first line, and its headers in lower case."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    return first.split(), {name: value.strip() for name, _, value in (line.lower().partition(":") for line in lines)}


async def read_body(reader: asyncio.StreamReader, headers: dict[str, str]) -> AsyncIterator[bytes]:
    """An HTTP message's body, in pieces as they arrive."""
    if headers.get("transfer-encoding") != "chunked":
        yield await reader.readexactly(int(headers.get("content-length", 0)))
        return
    while size := int(await reader.readuntil(b"\r\n"), 16):
        yield (await reader.readexactly(size + 2))[:-2]
    await reader.readline()


def encode(method: str, path: str, body: Json | list[Json] | None = None) -> bytes:
    kind = "json" if method != "PATCH" else "json-patch+json" if isinstance(body, list) else "merge-patch+json"
    text = "" if body is None else json.dumps(body)
    headers = f"Host: {HOST}\r\nContent-Type: application/{kind}\r\nContent-Length: {len(text)}"
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n{text}".encode()


class Api:
    def __init__(self, pki: Path) -> None:
        self._tls = ssl.create_default_context(cafile=pki / "ca.crt")
        self._tls.load_cert_chain(pki / "admin.crt", pki / "admin.key")
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self._slots = asyncio.Semaphore(8)

    async def call(self, method: str, path: str, body: Json | list[Json] | None = None) -> Json:
        """One request. To PATCH, a list is a JSON patch and an object a merge patch."""
        async with self._slots, asyncio.timeout(90):
            self._idle = [pair for pair in self._idle if not pair[0].at_eof()]
            reader, writer = (
                self._idle.pop() if self._idle else await asyncio.open_connection(HOST, PORT, ssl=self._tls)
            )
            writer.write(encode(method, path, body))
            (_, status, *_), headers = await read_head(reader)
            reply = b"".join([piece async for piece in read_body(reader, headers)])
            self._idle.append((reader, writer))
        if int(status) >= HTTPStatus.BAD_REQUEST:
            raise ApiError(int(status), f"{method} {path}: {reply.decode()}")
        result: Json = json.loads(reply)
        return result

    async def watch(self, path: str) -> AsyncIterator[tuple[str, Json]]:
        """Every later change to a collection, as (event type, object), for ever."""
        version = (await self.call("GET", path + "?limit=1"))["metadata"]["resourceVersion"]
        while True:
            reader, writer = await asyncio.open_connection(HOST, PORT, ssl=self._tls)
            writer.write(encode("GET", f"{path}?watch=true&allowWatchBookmarks=true&resourceVersion={version}"))
            (_, status, *_), headers = await read_head(reader)
            if int(status) != HTTPStatus.OK:
                raise ApiError(int(status), f"watch {path}")
            rest = b""
            async for piece in read_body(reader, headers):
                *lines, rest = (rest + piece).split(b"\n")
                for event in map(json.loads, lines):
                    kind, item = event["type"], event["object"]
                    if kind == "ERROR":
                        raise ApiError(item["code"], f"watch {path}: {item['message']}")
                    version = item["metadata"]["resourceVersion"]
                    if kind != "BOOKMARK":
                        yield kind, item
            writer.close()
