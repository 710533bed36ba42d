"""A notebook that touches every part of the version 1 formats.

It was run once on the first release, against a scripted server, and made the files named
`*-1-full.*` in data/formats. Neither it nor they may change.
"""

SETUP = '''
import time
import pandas as pd
from pydantic import BaseModel
from forge_magics import Conversation, OpenAIClient, ToolSpec, tool

sales = pd.DataFrame({"shop": list("abcdefghijklmn"), "total": range(14)})
rows = [{"name": "first", "table": sales}, {"name": "second", "table": sales.head(2)}]

class Count(BaseModel):
    count: int

def stock(item: str) -> int:
    """Units of an item."""
    return {"bolts": 412}[item]

def clock():
    return time.time_ns()

def largest(df: pd.DataFrame, count: int = 2):
    """The largest rows."""
    return df.nlargest(count, "total")

def odd(*args):
    pass

@tool(confirm=True)
def wipe():
    pass

double = ToolSpec("double", "Twice n.", {"properties": {"n": {"type": "integer"}}}, lambda n: 2 * n)
'''
CHATS = [
    '%%chat --into t0 --system "Shops: {{sales}}"\nBolts and nuts, please.',
    "%%chat --into t1 --mode prompt --think --seed 3\nThe best of {{sales}}, and the time.",
    "%%chat --into t2 --max-steps 1\nWipe it.",
    "%%chat --into t3 --schema Count --tools stock,double --temperature 0.5\nDouble 4.",
]
OTHERS = [
    "%%forge_compare --new --tools stock --contains 412 --into comparison\nBolts?",
    "%%forge_map rows --into mapped\nDescribe {{name}}: {{table}}",
    "api = Conversation(OpenAIClient('m', url, max_tokens=99), [stock]).ask('Bolts again?')",
    "client = OpenAIClient('m', url)\n"
    "messages = [{'role': 'user', 'content': 'By hand'}]\n"
    "reply = await client.send(messages, [stock])\n"
    "messages += [reply.message, reply[0].result_message({'left': {1, 2}, 'share': 0.1 + 0.2})]\n"
    "by_hand = await client.send(messages, [stock])",
]
LOADED = "%%chat --into after\nAnd then?"
CHECKPOINTED = (
    "%%forge_map rows --checkpoint checkpoint-1-full.jsonl --tools stock --system Brief "
    "--into kept\nSum up {{table}}"
)
