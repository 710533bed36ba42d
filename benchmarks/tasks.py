"""Whole-turn tasks, model-labelled. Only the last prompt of a task is scored.

A turn is right when each expected call ran, no other call succeeded, and the answer holds
every expected text. `|` separates spellings that are equally good.
"""

import ast
import re
from dataclasses import dataclass, field

import task_tools as tools


@dataclass
class Task:
    kind: str
    prompts: list[str]
    calls: list[str]
    contains: list[str]
    id: str = ""
    tools: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)

    def is_right(self, succeeded: list[tuple[str, dict]], answer: str) -> bool:
        expected = [_parse(call) for call in self.calls]
        text = re.sub(r"(?<=\d),(?=\d{3})", "", answer.lower())
        return (
            all(any(_matches(call, wanted) for call in succeeded) for wanted in expected)
            and all(any(_matches(call, wanted) for wanted in expected) for call in succeeded)
            and all(any(s in text for s in piece.lower().split("|")) for piece in self.contains)
            and bool(answer.strip())
        )


def _parse(source: str) -> tuple[str, dict]:
    call = ast.parse(source, mode="eval").body
    return call.func.id, {word.arg: ast.literal_eval(word.value) for word in call.keywords}


def _matches(call: tuple[str, dict], wanted: tuple[str, dict]) -> bool:
    def plain(value):
        return value.lower().removesuffix("s") if isinstance(value, str) else value

    return call[0] == wanted[0] and all(
        plain(call[1].get(name)) == plain(value) for name, value in wanted[1].items()
    )


# Rows of kind, prompts (split at " >> "), expected calls (split at ";"), expected texts.
# fmt: off
_TUNE = [
    ("single", "How much is the kettle?", "price_of(product='kettle')", "34.5"),
    ("single", "What is 50 euros in pounds?", "convert_currency(amount=50, target='GBP')", "40"),
    ("single", "I need the customer number for Jonas.", "find_customer(name='Jonas')", "3318"),
    ("single", "What did customer 5627 order last?", "last_order(customer_id=5627)", "kettle"),
    ("single", "Are you open on Sunday?", "opening_hours(day='Sunday')", "closed|not open"),
    ("single", "Change two dozen euros into yen.", "convert_currency(amount=24, target='JPY')", "3840"),
    ("several", "What do the toaster and the lamp cost?", "price_of(product='toaster'); price_of(product='lamp')", "27; 19.9"),
    ("several", "Give me the ids of Amara, Jonas and Mei.", "find_customer(name='Amara'); find_customer(name='Jonas'); find_customer(name='Mei')", "7041; 3318; 5627"),
    ("several", "Tell me Saturday's hours, and the price of a blender.", "opening_hours(day='Saturday'); price_of(product='blender')", "10; 61.25"),
    ("chain", "What is the status of Amara's latest order?", "find_customer(name='Amara'); last_order(customer_id=7041)", "shipped"),
    ("chain", "How much is the toaster in US dollars?", "price_of(product='toaster'); convert_currency(amount=27, target='USD')", "29.7"),
    ("chain", "Which product did Jonas buy most recently?", "find_customer(name='Jonas'); last_order(customer_id=3318)", "lamp"),
    ("chain", "Find customer 7041's last order and tell me what that product costs.", "last_order(customer_id=7041); price_of(product='blender')", "61.25"),
    ("follow-up", "What does the lamp cost? >> And the blender?", "price_of(product='blender')", "61.25"),
    ("follow-up", "What is Mei's customer id? >> What was her last order?", "last_order(customer_id=5627)", "kettle"),
    ("follow-up", "When do you open on Saturday? >> Which day did I just ask about?", "", "saturday"),
    ("no tool", "Good morning!", "", ""),
    ("no tool", "What is the capital of Italy?", "", "rome"),
    ("no tool", "How much is the kettle? >> Thanks, that's all I needed.", "", ""),
    ("recovery", "How much is the electric kettle?", "price_of(product='kettle')", "34.5"),
    ("frames", "What is the total revenue in sales?", "column_total(df='sales', column='revenue')", "562"),
    ("frames", "Keep the sales rows for the north region, then add up their revenue.", "keep_rows(value='north'); column_total(column='revenue')", "430"),
    ("20 tools", "What does a blender cost?", "price_of(product='blender')", "61.25"),
    ("20 tools", "Hello, how are you today?", "", ""),
]
_REPORT = [
    ("single", "Where does botany meet?", "room_of(course='botany')", "C031"),
    ("single", "How many people can sit in L407?", "seats_in(room='L407')", "22"),
    ("single", "Who is the algebra teacher?", "teacher_of(course='algebra')", "Okafor"),
    ("single", "I'd like to ring Lindqvist. What's the extension?", "phone_of(surname='Lindqvist')", "2958"),
    ("single", "My laptop is 3 days overdue. What do I owe?", "library_fine(days_late=3, kind='laptop')", "13.5"),
    ("single", "What's the fine on a book that is two weeks late?", "library_fine(days_late=14)", "3.5"),
    ("several", "How many seats are in B214 and in C031?", "seats_in(room='B214'); seats_in(room='C031')", "48; 135"),
    ("several", "List the teachers of algebra, botany and chemistry.", "teacher_of(course='algebra'); teacher_of(course='botany'); teacher_of(course='chemistry')", "Okafor; Lindqvist; Rao"),
    ("several", "Which room is chemistry in, and what is Okafor's phone extension?", "room_of(course='chemistry'); phone_of(surname='Okafor')", "L407; 4471"),
    ("chain", "How many seats does the algebra room have?", "room_of(course='algebra'); seats_in(room='B214')", "48"),
    ("chain", "What is the phone extension of the chemistry teacher?", "teacher_of(course='chemistry'); phone_of(surname='Rao')", "6103"),
    ("chain", "Find out who teaches botany, then get me that person's extension.", "teacher_of(course='botany'); phone_of(surname='Lindqvist')", "2958"),
    ("chain", "Look up where chemistry is taught and how many seats there are.", "room_of(course='chemistry'); seats_in(room='L407')", "22"),
    ("follow-up", "Who teaches botany? >> What about chemistry?", "teacher_of(course='chemistry')", "Rao"),
    ("follow-up", "Which room is botany in? >> How many seats does it have?", "seats_in(room='C031')", "135"),
    ("follow-up", "What is Rao's extension? >> Whose number did I ask for?", "", "Rao"),
    ("no tool", "Hey there, nice to meet you.", "", ""),
    ("no tool", "Which planet is closest to the sun?", "", "mercury"),
    ("no tool", "Who teaches algebra? >> Great, thank you!", "", ""),
    ("recovery", "Which room is organic chemistry in?", "room_of(course='chemistry')", "L407"),
    ("frames", "What's the average score in grades?", "column_mean(df='grades', column='score')", "71.5"),
    ("frames", "Filter grades to the red group and give me the mean score of those rows.", "keep_rows(value='red'); column_mean(column='score')", "82"),
    ("20 tools", "Who teaches chemistry?", "teacher_of(course='chemistry')", "Rao"),
    ("20 tools", "Thanks for all your help so far!", "", ""),
]
# fmt: on


def load(split: str) -> list[Task]:
    """The first 20 of each split are everyday tasks over five tools."""
    rows, five, frame = {
        "tune": (_TUNE, tools.SHOP, "sales"),
        "report": (_REPORT, tools.CAMPUS, "grades"),
    }[split]
    return [
        Task(
            kind,
            prompts.split(" >> "),
            [call.strip() for call in calls.split(";") if call],
            [text.strip() for text in contains.split(";") if text],
            id=f"{split}_{number}",
            tools={"frames": tools.FRAMES, "20 tools": tools.TWENTY}.get(kind, five),
            variables={frame: getattr(tools, frame)},
        )
        for number, (kind, prompts, calls, contains) in enumerate(rows, 1)
    ]
