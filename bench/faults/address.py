"""The database's one address, which leads to whichever server is the primary, as a virtual address does."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from bench.faults.postgres import Pair

# PostgreSQL's CommandComplete message, with its length.
COMMITTED = b"C\x00\x00\x00\x0bCOMMIT\x00"


class Address:
    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        # So many more commits succeed, and lose their connection before the node hears of it.
        self.commits_to_cut = 0

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        with closing(await asyncio.start_server(self.forward, "127.0.0.1", 0)) as server:
            yield f"postgres://postgres@127.0.0.1:{server.sockets[0].getsockname()[1]}/postgres"

    async def forward(self, from_node: asyncio.StreamReader, to_node: asyncio.StreamWriter) -> None:
        with closing(to_node), suppress(OSError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_unix_connection(self.pair.primary.socket)
            await asyncio.gather(self.pump(from_node, to_server), self.pump(from_server, to_node))

    async def pump(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            while data := await reader.read(1 << 16):
                if self.commits_to_cut and COMMITTED in data:
                    self.commits_to_cut -= 1
                    return
                writer.write(data)
                await writer.drain()
