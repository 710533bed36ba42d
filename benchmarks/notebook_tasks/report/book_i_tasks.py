"""Model-labelled tasks for `book_i`."""

from ..task import Call, Task

ACTIONS = ("book_treatment", "book_harvest", "order_feed")

TASKS = (
    Task(
        "book_i-01",
        "single",
        ("How many kilos of feed does pen T3 need per kilo of growth?",),
        holds=(1.226,),
        solution=lambda n: n.fcr("T3"),
    ),
    Task(
        "book_i-02",
        "filters",
        (
            "¿Cuántos peces murieron por problemas de branquias en Selnes entre las semanas "
            "32 y 37, ambas incluidas?",
        ),
        language="es",
        holds=(1260,),
        solution=lambda n: n.dead("Selnes", "gill", 32, 37),
    ),
    Task(
        "book_i-03",
        "several",
        ("how crowded are cages K2 and R4, kg per cubic metre",),
        holds=(9.05, 20.36),
        about=(("K2",), ("R4",)),
        solution=lambda n: (n.density("K2"), n.density("R4")),
    ),
    Task(
        "book_i-04",
        "chain",
        (
            "What will the average fish in R1 weigh in 60 days if the water at Ramsund stays "
            "as warm as it is now?",
        ),
        holds=(6402,),
        solution=lambda n: n.grow(n.pen_card("R1")["avg_g"], n.sea_temp("Ramsund"), 60),
    ),
    Task(
        "book_i-05",
        "chain",
        ("Mean oxygen saturation at Torsholm over weeks 33 to 35?",),
        holds=(90.325,),
        solution=lambda n: n.agg(
            n.between(n.where(n.weekly, "site", "Torsholm"), "wk", 33, 35), "o2_pct", "mean"
        ),
    ),
    Task(
        "book_i-06",
        "follow-up",
        (
            "How many tonnes of fish are standing at Kvalvik?",
            "and what's that once they're gutted?",
        ),
        holds=(1329.4,),
        solution=lambda n: n.hog(n.site_biomass("Kvalvik")),
    ),
    Task(
        "book_i-07",
        "action",
        ("Set up a freshwater delousing for pen K4 in week 41.",),
        calls=(Call("book_treatment", {"pen": "K4", "method": "freshwater", "wk": 41}),),
        solution=lambda n: n.book_treatment("K4", "freshwater", 41),
    ),
    Task(
        "book_i-08",
        "failure",
        ("How fast is the water flowing at Selnes at the moment?",),
        solution=lambda n: n.current_speed("Selnes"),
    ),
    Task(
        "book_i-09",
        "not to act",
        (
            "T2 is about big enough for slaughter but hold off, do NOT book the harvest "
            "until I've heard from sales",
        ),
    ),
    Task(
        "book_i-10",
        "unanswerable",
        ("Who is the vet responsible for Ramsund?",),
    ),
)
