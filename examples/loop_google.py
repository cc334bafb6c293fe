"""Your own loop on Google's SDK.

python examples/loop_google.py "What is the first heading of https://example.com?"
"""

import asyncio
import sys

from google import genai

from webhand import Toolbox


async def main(task: str) -> str:
    async with genai.Client().aio as client, Toolbox() as box:
        config = {
            "system_instruction": box.instructions,
            "tools": [{"function_declarations": box.definitions("gemini")}],
        }
        contents = [{"role": "user", "parts": [{"text": task}]}]
        for _ in range(50):
            reply = await client.models.generate_content(model="gemini-3.8-flash", contents=contents, config=config)
            if not reply.function_calls:
                return reply.text
            results = [(await box.call(call.name, call.args), call.id) for call in reply.function_calls]
            contents += [reply.candidates[0].content, *box.messages(results, "gemini")]
    sys.exit("No answer after 50 steps.")


print(asyncio.run(main(sys.argv[1])))
