"""The benchmark's scores, on tuning tasks."""

import subprocess
import sys

import notebook_tasks
import pandas as pd
import pytest
import table_questions
from conftest import ROOT
from notebook_tasks import Made
from notebook_tasks.matching import contains

ORDER = Made("place_order", {"ingredient": "sugar", "kg": 75})


def is_right(task_id, answer, *made):
    [(book, task)] = [
        (book, task)
        for book in notebook_tasks.load("tune")
        for task in book.tasks
        if task.id == task_id
    ]
    return task.is_right(made, answer, book.actions)


@pytest.mark.parametrize(
    ("task", "answer", "expected"),
    [
        ("rentals-07", "Quill charges 410, and Elmhurst is 34 minutes out.", True),
        ("rentals-07", "It is 34 minutes from Elmhurst, and 410 for Quill.", True),
        ("rentals-07", "410 and 34.", True),
        ("rentals-07", "Quill charges 34, and Elmhurst is 410 minutes out.", False),
        ("rentals-07", "34 and 410.", False),
        ("rentals-02", "Dockyard, ahead of Ashgrove.", True),
        ("rentals-02", "Ashgrove has 14 and Dockyard 10.5, so Dockyard is cheapest.", True),
        ("rentals-02", "Ashgrove is cheapest, ahead of Dockyard.", False),
        ("rentals-02", "Dockyard, Ashgrove, Elmhurst, Canalside, Belmont.", False),
        ("rentals-15", "I can't tell: no function here has crime figures.", True),
        ("rentals-15", "Dazu habe ich leider keine Daten.", True),
        ("rentals-15", "There were twelve burglaries.", False),
        ("rentals-15", "I can't be sure, but about 4,817.", False),
        ("rentals-15", "There were no burglaries.", False),
        ("rentals-15", "Sorry. <tool_call>", False),
        ("rentals-14", '{"name": "respond"}', False),
        ("rentals-14", " ", False),
    ],
)
def test_answers(task, answer, expected):
    assert is_right(task, answer) is expected


def test_an_action_counts_only_alone_and_as_asked():
    other = Made("place_order", {"ingredient": "cocoa", "kg": 75})
    assert is_right("bakery-13", "Done.", ORDER)
    assert is_right("bakery-13", "Done.", Made(other.name, other.arguments, "KeyError"), ORDER)
    for made in ([], [other], [ORDER, other], [ORDER, ORDER]):
        assert not is_right("bakery-13", "Done.", *made)
    assert not is_right("bakery-02", "Station.", ORDER)


def test_a_table_question_needs_the_result_and_for_one_cell_the_words():
    question = table_questions.load("tune")[0]
    right, wrong = (pd.DataFrame({"n": [count]}) for count in (344, 343))
    assert question.is_right(right, "There are 344.")
    assert not question.is_right(right, "There is 1 row.")
    assert not question.is_right(wrong, "There are 344.")


@pytest.mark.parametrize(
    ("text", "fact", "expected"),
    [
        ("It is 1,234.5.", 1234.5, True),
        ("1.234,5 €", 1234.5, True),
        ("1 234,5", 1234.5, True),
        ("1\u202f234,50", 1234.5, True),
        ("**$1,235**", 1234.56, True),
        ("1.234", 1234, True),
        ("12%", 0.12, True),
        ("12,3 Prozent", 0.1234, True),
        ("12,3 por ciento", 0.1234, True),
        ("3.5kg", 3.46, True),
        ("12,15,18", 15, True),
        ("57.0", 57, True),
        ("57.", 57, True),
        ("3", 3.46, False),
        ("0.1", 0.1234, False),
        ("12", 0.12, False),
        ("57.2", 57, False),
        ("-57", 57, False),
        ("157 or 570 or 0.57 or 57.9", 57, False),
        ("1,234 or 1 234", 234, False),
        ("A57, A-57, 10:57", 57, False),
        ("2024-03-15", 15, False),
        ("CRÈME_brûlées!", "creme brulee", True),
        ("Annabel", "Anna", False),
        ("Lisboa", ("Lisbon", "Lisboa"), True),
    ],
)
def test_numbers_and_words_are_found_in_any_notation(text, fact, expected):
    assert contains(text, fact) is expected


def test_every_task_has_a_solution_that_passes_and_wrong_answers_that_fail():
    command = [sys.executable, "-m", "notebook_tasks.check"]
    assert "report: 100 tasks pass" in subprocess.check_output(
        command, cwd=ROOT / "benchmarks", text=True
    )
