"""A program with only a shell answers as the model, and is shown what the model would be."""

import asyncio
import re
from pathlib import Path

from benchmarks.relay.answer import PAGE
from benchmarks.relay.model import open_relay
from webhand import Agent
from webhand.demo import Shop


async def test_a_program_carries_out_a_task_through_the_relay(browser, tmp_path):
    folder, notes = tmp_path / "relay", []

    async def command(*words, reply=""):
        pipe, merged = asyncio.subprocess.PIPE, asyncio.subprocess.STDOUT
        process = await asyncio.create_subprocess_exec(folder / "relay", *words, stdin=pipe, stdout=pipe, stderr=merged)
        return (await process.communicate(reply.encode()))[0].decode()

    def keep_note(title: str, note: str) -> str:
        """Keep a note."""
        notes.append((title, note))
        return "Kept."

    async def run_agent():
        with Shop() as shop, open_relay(folder, tokens=len) as relay:
            relay.begin("The only task", tmp_path / "transcript.txt")
            agent = Agent(relay, browser=browser, tools=[keep_note], instructions="Be brief.\n" * (PAGE // 10))
            opened.set()
            return await agent.run("Price the lamp.", url=shop.url), relay.cost

    opened = asyncio.Event()
    async with asyncio.TaskGroup() as group:
        running = group.create_task(run_agent())
        await opened.wait()
        start, rest = await command("show"), await command("page", "2")
        assert start.startswith("The only task") and "relay page 2" in start and len(start) < 30_000
        assert (start + rest).count("Be brief.") == PAGE // 10
        assert "keep_note: Keep a note." in rest and "Price the lamp." in rest and "Desk lamp" in rest

        assert "no turn was used" in await command("reply", reply=">>> click {target}")
        note = 'if price:\n    print("it\'s \\\\ dear")'
        calls = f'>>> keep_note {{"title": "Lamp"}} note:\n{note}\n>>> click {{"target": "link \\"Desk lamp\\""}}\n'
        second = await command("reply", reply=f"Looking.\n{calls}>>> screenshot\n")
        assert notes == [("Lamp", note)]
        assert "Add to cart" in second and "Price the lamp." not in second and "Be brief." not in second
        assert Path(re.search(r"Open it: (\S+)\]", second)[1]).stat().st_size > 1000

        end = '{"calls": [{"name": "done", "arguments": {"output": "34 euros", "success": true}}]}'
        assert "no more requests" in await command("reply", reply=end)

    result, cost = running.result()
    assert (result.success, result.output, result.steps[0].text) == (True, "34 euros", "Looking.")
    assert (cost.turns, cost.pictures, cost.input_tokens) == (2, 1, result.usage.input_tokens)
    assert 0 < cost.new_characters < PAGE < cost.input_characters / 2  # the system prompt is sent twice, and is not new
    assert re.search(r"(?s)Price the lamp.*Looking.*Add to cart.*34 euros", (tmp_path / "transcript.txt").read_text())
