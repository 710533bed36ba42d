"""Model-labelled tasks for `book_f`."""

from ..task import Task

ACTIONS = ()

TASKS = (
    Task(
        "book_f-01",
        "single",
        ("How internally consistent was the test in the autumn sitting?",),
        holds=(0.798,),
        solution=lambda n: n.alpha(n.autumn),
    ),
    Task(
        "book_f-02",
        "single",
        ("what share of the spring candidates got question 11 right",),
        holds=(0.608,),
        solution=lambda n: n.item_stats(n.spring, "q11")["p"],
    ),
    Task(
        "book_f-03",
        "filters",
        (
            "With a pass mark of 8, what percentage of women aged 25 or over passed on paper "
            "in the autumn?",
        ),
        holds=(43.6,),
        solution=lambda n: n.pass_rate(n.autumn, 8, sex="F", mode="paper", min_age=25),
    ),
    Task(
        "book_f-04",
        "several",
        ("¿Cuál fue la puntuación media en primavera y cuál en otoño?",),
        language="es",
        holds=(6.29, 7.26),
        about=(("primavera", "spring"), ("otoño", "autumn")),
        solution=lambda n: (n.means(n.spring, "total"), n.means(n.autumn, "total")),
    ),
    Task(
        "book_f-05",
        "chain",
        ("If we made the spring test three times as long, what reliability could we expect?",),
        holds=(0.937,),
        solution=lambda n: n.spearman_brown(n.alpha(n.spring), 3),
    ),
    Task(
        "book_f-06",
        "chain",
        (
            "Looking only at men who sat it online in autumn, which test centre had the best "
            "average score? Only the name, please.",
        ),
        holds=("Ashby",),
        rivals=("Penrith",),
        lacks=("Dunmore", "Kelso", "Thirsk"),
        solution=lambda n: n.means(
            n.subset(n.autumn, sex="M", mode="online"), "total", "centre"
        ).idxmax(),
    ),
    Task(
        "book_f-07",
        "follow-up",
        (
            "How well does item 4 discriminate in the spring data?",
            "And among just the Kelso candidates?",
        ),
        holds=(0.153,),
        solution=lambda n: n.item_stats(n.subset(n.spring, centre="Kelso"), "q4")["rpb"],
    ),
    Task(
        "book_f-08",
        "follow-up",
        ("pass rate in spring if the cut is 7", "now raise it to 10", "and men only"),
        holds=(23.5,),
        solution=lambda n: n.pass_rate(n.spring, 10, sex="M"),
    ),
    Task(
        "book_f-09",
        "unanswerable",
        ("How many of the autumn candidates have English as a second language?",),
    ),
    Task(
        "book_f-10",
        "no tool",
        ("Vielen Dank, das war's für heute!",),
        language="de",
    ),
)
