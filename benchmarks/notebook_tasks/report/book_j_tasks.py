"""Model-labelled tasks for `book_j`."""

from ..task import Call, Task

ACTIONS = ()

TASKS = (
    Task(
        "book_j-01",
        "single",
        ("At what altitude did gain and melt cancel out on Lysbreen in 2019?",),
        holds=(1463,),
        solution=lambda n: n.ela("Lysbreen", 2019),
    ),
    Task(
        "book_j-02",
        "single",
        (
            "Ho misurato 3,85 m di neve con densità 430 kg/m3. Quant'è l'equivalente in "
            "acqua, in metri?",
        ),
        language="it",
        holds=(1.655,),
        solution=lambda n: n.swe(3.85, 430),
    ),
    Task(
        "book_j-03",
        "filters",
        ("average winter accumulation on Tessara's tongue, 2015 thru 2020",),
        holds=(1.096,),
        solution=lambda n: n.mean_bw("Tessara", "tongue", 2015, 2020),
    ),
    Task(
        "book_j-04",
        "chain",
        ("What percentage of Grauferner lay above the equilibrium line in 2016?",),
        holds=(55.3,),
        solution=lambda n: n.aar("Grauferner", n.ela("Grauferner", 2016)),
    ),
    Task(
        "book_j-05",
        "chain",
        ("How high was the equilibrium line on Vardjokull in the year it lost the most mass?",),
        holds=(1467,),
        solution=lambda n: n.ela("Vardjokull", n.worst_year("Vardjokull")),
    ),
    Task(
        "book_j-06",
        "follow-up",
        ("Qual é a área do glaciar Tessara?", "E a do Vardjokull?"),
        language="pt",
        holds=(22.19,),
        solution=lambda n: n.area("Vardjokull"),
    ),
    Task(
        "book_j-07",
        "recovery",
        ("How far has the snout of Lysbreen pulled back?",),
        holds=(407.4,),
        solution=lambda n: n.retreat("LB-1187"),
    ),
    Task(
        "book_j-08",
        "action",
        ("draw how the balance changes with height for Tessara, 2021",),
        calls=(Call("plot_profile", {"glacier": "Tessara", "year": 2021}),),
        solution=lambda n: n.plot_profile("Tessara", 2021),
    ),
    Task(
        "book_j-09",
        "failure",
        ("According to the elevation models, how much ice volume has Grauferner lost?",),
        solution=lambda n: n.geodetic("Grauferner"),
    ),
    Task(
        "book_j-10",
        "no tool",
        ("In one sentence, why does glacier ice look blue?",),
    ),
)
