"""Model-labelled tasks for `book_a`."""

from ..task import Task

ACTIONS = ()

TASKS = (
    Task(
        "book_a-01",
        "single",
        ("how high did the blood level peak for volunteer 119?",),
        holds=(590.2,),
        solution=lambda n: n.cmax(119),
    ),
    Task(
        "book_a-02",
        "single",
        ("¿Cuál es la semivida de eliminación del sujeto 110?",),
        language="es",
        holds=(8.99,),
        solution=lambda n: n.thalf(110),
    ),
    Task(
        "book_a-03",
        "filters",
        (
            "Geometric mean peak concentration for the women who took 150 mg on an empty "
            "stomach, please.",
        ),
        holds=(697.5,),
        solution=lambda n: n.gmean("cmax", dose=150, sex="F", food="FAST"),
    ),
    Task(
        "book_a-04",
        "several",
        ("total exposure (area under the curve) for 105 and for 122",),
        holds=(1428.2, 7016.2),
        about=(("105",), ("122",)),
        solution=lambda n: (n.auc(105), n.auc(122)),
    ),
    Task(
        "book_a-05",
        "chain",
        (
            "In the 400 mg group, take whoever had the greatest exposure. When the drug is "
            "given every 12 hours, by what factor would it build up in that person?",
        ),
        holds=(2.1,),
        solution=lambda n: n.racc(n.thalf(n.top_exposure(400)), 12),
    ),
    Task(
        "book_a-06",
        "chain",
        ("whats the kidney function of subject 114, cockroft gault",),
        holds=(93.7,),
        solution=lambda n: n.crcl((d := n.demog(114))["AGE"], d["WT"], d["SCR"], d["SEX"] == "F"),
    ),
    Task(
        "book_a-07",
        "follow-up",
        ("What's the oral clearance of participant 127?", "and the next one, 128?"),
        holds=(22.18,),
        solution=lambda n: n.cl_f(128),
    ),
    Task(
        "book_a-08",
        "recovery",
        ("What is the geometric mean half-life in the poor metabolisers?",),
        holds=(10.54,),
        solution=lambda n: n.gmean("LAMZHL", cyp="PM"),
    ),
    Task(
        "book_a-09",
        "unanswerable",
        ("What was subject 108's blood pressure before dosing?",),
    ),
    Task(
        "book_a-10",
        "no tool",
        ("Morning! Hope you're ready for a long day.",),
    ),
)
