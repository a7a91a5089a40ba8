"""Drives tidegate with the official MCP SDK's client, and prints the digests that it is given.

Usage: sdk_story.py TIDEGATE auto|legacy [URL]   With no URL, it starts `tidegate mcp`.
"""

import asyncio
import os
import subprocess
import sys
from typing import Any

# Only the tests' own environment has these.
import httpx2  # type: ignore[import-not-found]
from mcp import Client, StdioServerParameters  # type: ignore[import-not-found]
from mcp.client.streamable_http import streamable_http_client  # type: ignore[import-not-found]


async def tell_story(tidegate: str, mode: str, url: str | None = None) -> None:
    if url is None:
        server = StdioServerParameters(command=tidegate, args=["mcp"], env=dict(os.environ))
    else:
        headers = {"Authorization": f"Bearer {os.environ['TIDEGATE_TOKEN']}"}
        http = httpx2.AsyncClient(headers=headers, timeout=120)
        server = streamable_http_client(url, http_client=http)

    async with Client(server, mode=mode) as client:

        async def call(tool: str, **arguments: object) -> dict[str, Any]:
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            answer: dict[str, Any] = result.structured_content
            if answer.get("state") in ("queued", "running"):
                return await call("get_build", build_id=answer["build_id"])
            return answer

        revision = "2025-11-25" if mode == "legacy" else "2026-07-28"
        assert client.protocol_version == revision, client.protocol_version
        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools == ["check_packages", "install", "get_build", "explain_verdict"], tools

        start = os.environ.get("START_IMAGE") or None
        mistyped = await call("install", packages=["npm:expresss"], image=start)
        assert mistyped["verdict"] != "allow" and "image" not in mistyped, mistyped
        right_name = mistyped["findings"][0]["suggestion"]
        assert right_name == "express", mistyped
        built = await call("install", packages=[f"npm:{right_name}"], image=start, wait_seconds=0)
        base = built["image"]

        waiting = await call("install", packages=["npm:qzx-tool"], image=base)
        assert waiting["state"] == "review" and "image" not in waiting, waiting
        why = await call("explain_verdict", build_id=waiting["build_id"], package="npm:qzx-tool")
        [finding] = why["findings"]
        assert finding["rule"] == "unfamiliar", why

        approve = [tidegate, "review", "approve", finding["review_id"], "--reason", "read it"]
        subprocess.run(approve, check=True, stdout=sys.stderr)
        assert (await call("check_packages", packages=["npm:qzx-tool"]))["verdict"] == "allow"
        print(base, (await call("install", packages=["npm:qzx-tool"], image=base))["image"])


if __name__ == "__main__":
    asyncio.run(tell_story(*sys.argv[1:]))
