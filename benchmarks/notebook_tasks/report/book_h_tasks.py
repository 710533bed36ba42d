"""Model-labelled tasks for `book_h`."""

from ..task import Task

ACTIONS = ()

TASKS = (
    Task(
        "book_h-01",
        "single",
        ("What do 61.5, 58 and 64.2 dB come to when they're all going at once?",),
        holds=(66.7,),
        solution=lambda n: n.dbsum([61.5, 58, 64.2]),
    ),
    Task(
        "book_h-02",
        "single",
        ("loudest single event we ever caught at the chapel",),
        holds=(84.8,),
        solution=lambda n: n.level("chapel", "LAmax"),
    ),
    Task(
        "book_h-03",
        "filters",
        (
            "I need the night-time background level at the farm with the quarry shut down, "
            "using only readings with wind up to 5 m/s.",
        ),
        holds=(25.4,),
        solution=lambda n: n.level("farm", "LA90", per="night", plant="off", max_wind=5),
    ),
    Task(
        "book_h-04",
        "filters",
        ("Niveau équivalent à l'école le samedi soir ?",),
        language="fr",
        holds=(51.9,),
        solution=lambda n: n.level("school", "LAeq", per="eve", day="Sat"),
    ),
    Task(
        "book_h-05",
        "several",
        (
            "Give me the overall equivalent level at the terrace with the plant running, "
            "then with it stopped.",
        ),
        holds=(62.8, 57.8),
        about=(("running", "plant on"), ("stopped", "plant off")),
        solution=lambda n: (n.level("terrace", plant="on"), n.level("terrace", plant="off")),
    ),
    Task(
        "book_h-06",
        "chain",
        ("How loud would the crusher be 340 m away, behind a bund that takes off 7 dB?",),
        holds=(50.8,),
        solution=lambda n: n.lp(n.lw("crusher"), 340, 7),
    ),
    Task(
        "book_h-07",
        "follow-up",
        ("What's the sound power of the drill?", "so what would someone hear from 220 metres?"),
        holds=(63.4,),
        solution=lambda n: n.lp(n.lw("drill"), 220),
    ),
    Task(
        "book_h-08",
        "follow-up",
        ("daytime Leq at the gate on wednesday", "sorry i meant the school"),
        holds=(57.8,),
        solution=lambda n: n.level("school", per="day", day="Wed"),
    ),
    Task(
        "book_h-09",
        "unanswerable",
        ("How many complaints have the neighbours filed this year?",),
    ),
    Task(
        "book_h-10",
        "no tool",
        ("Which Scottish-born inventor is the decibel named after?",),
        holds=("Bell",),
    ),
)
