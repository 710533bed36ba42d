"""Model-labelled tasks for `swimming`."""

from ..task import Call, Task

ACTIONS = ("set_time",)
TASKS = (
    Task(
        id="swimming-01",
        kind="single",
        prompts=("whats the quickest petra has ever done freestyle",),
        holds=(29.8,),
        solution=lambda nb: nb.personal_best("Petra"),
    ),
    Task(
        id="swimming-02",
        kind="single",
        prompts=("who shows up to training the most",),
        holds=("Runa",),
        rivals=("Wilmer",),
        lacks=(
            "Maelis",
            "Nando",
            "Oriel",
            "Petra",
            "Quentin",
            "Silvan",
            "Thea",
            "Ulric",
            "Vesna",
            "Yara",
        ),
        solution=lambda nb: max((seen := nb.attendance()), key=seen.get),
    ),
    Task(
        id="swimming-03",
        kind="single",
        prompts=("a quantos treinos foi a vesna?",),
        language="pt",
        holds=(35,),
        solution=lambda nb: nb.swimmer_card("Vesna")["sessions"],
    ),
    Task(
        id="swimming-04",
        kind="single",
        prompts=("what did nando swim in the buterfly at regionals",),
        holds=(39.3,),
        solution=lambda nb: nb.get_time("Nando", "butterfly", "regionals"),
    ),
    Task(
        id="swimming-05",
        kind="filters",
        prompts=("mean backstroke time for the rays",),
        holds=(44.1,),
        solution=lambda nb: nb.club_average("backstroke", "rays"),
    ),
    Task(
        id="swimming-06",
        kind="filters",
        prompts=("what percent made the cut in butterfly at the opener",),
        holds=(0.667,),
        solution=lambda nb: nb.qualifying_rate("butterfly", "opener"),
    ),
    Task(
        id="swimming-07",
        kind="several",
        prompts=("i need the freestyle pbs for oriel, ulric and yara",),
        holds=(24.7, 35.9, 30.8),
        about=("Oriel", "Ulric", "Yara"),
        solution=lambda nb: tuple(nb.personal_best(name) for name in ("Oriel", "Ulric", "Yara")),
    ),
    Task(
        id="swimming-08",
        kind="chain",
        prompts=("what did our quickest backstroker swim in butterfly at nationals",),
        holds=(28.1,),
        solution=lambda nb: nb.get_time(
            nb.leaderboard("backstroke").index[0], "butterfly", "nationals"
        ),
    ),
    Task(
        id="swimming-09",
        kind="chain",
        prompts=("qual è il miglior tempo a stile libero del compagno di corsia di wilmer?",),
        language="it",
        holds=(37.4,),
        solution=lambda nb: nb.personal_best(nb.swimmer_card("Wilmer")["buddy"]),
    ),
    Task(
        id="swimming-10",
        kind="chain",
        prompts=("whats the breaststroke mean of the squad that runa is in",),
        holds=(49.3,),
        solution=lambda nb: nb.club_average("breaststroke", nb.swimmer_card("Runa")["squad"]),
    ),
    Task(
        id="swimming-11",
        kind="follow-up",
        prompts=("silvans backstroke time at nationals?", "and the opener"),
        holds=(48.0,),
        solution=lambda nb: nb.get_time("Silvan", "backstroke", "opener"),
    ),
    Task(
        id="swimming-12",
        kind="follow-up",
        prompts=("whos quickest at butterfly", "and whats their best in breaststroke?"),
        holds=(41.2,),
        solution=lambda nb: nb.personal_best(nb.leaderboard("butterfly").index[0], "breaststroke"),
    ),
    Task(
        id="swimming-13",
        kind="action",
        prompts=("i mistyped quentins freestyle at regionals, it should be 39.4",),
        calls=(
            Call(
                "set_time",
                {"name": "Quentin", "stroke": "freestyle", "meet": "regionals", "seconds": 39.4},
            ),
        ),
        solution=lambda nb: nb.set_time("Quentin", "freestyle", "regionals", 39.4),
    ),
    Task(
        id="swimming-14",
        kind="no tool",
        prompts=("quelle est la capitale de l'autriche ?",),
        language="fr",
        holds=(("Vienne", "Vienna", "Wien"),),
    ),
    Task(
        id="swimming-15",
        kind="unanswerable",
        prompts=("how tall is oriel",),
    ),
)
