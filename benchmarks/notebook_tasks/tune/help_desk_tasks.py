"""Model-labelled tasks for `help_desk`."""

from ..task import Call, Task

ACTIONS = ("escalate",)
TASKS = (
    Task(
        id="help_desk-01",
        kind="single",
        prompts=("how many minutes did 7063 take",),
        holds=(117,),
        solution=lambda nb: nb.ticket(7063)["minutes"],
    ),
    Task(
        id="help_desk-02",
        kind="single",
        prompts=("which app has the fewest tickets relative to its user base",),
        holds=("Cinder",),
        rivals=("Atlas",),
        lacks=("Beacon", "Drift", "Ember"),
        solution=lambda nb: nb.tickets_per_1000_users().idxmin(),
    ),
    Task(
        id="help_desk-03",
        kind="single",
        prompts=("we expect 370 tickets next month, how many hours should i budget",),
        holds=(610.5,),
        solution=lambda nb: nb.staff_hours_needed(370),
    ),
    Task(
        id="help_desk-04",
        kind="single",
        prompts=("how many ppl use all our products togther",),
        holds=(51325,),
        solution=lambda nb: nb.column_sum(nb.apps, "users"),
    ),
    Task(
        id="help_desk-05",
        kind="filters",
        prompts=("tempo mediano para resolver um chamado de prioridade 3 do beacon?",),
        language="pt",
        holds=(158.0,),
        solution=lambda nb: nb.median_fix_time("Beacon", 3),
    ),
    Task(
        id="help_desk-06",
        kind="filters",
        prompts=("how many atlas cases needed 15 replies or more",),
        holds=(33,),
        solution=lambda nb: nb.n_tickets("Atlas", 15),
    ),
    Task(
        id="help_desk-07",
        kind="several",
        prompts=("what does ixora pay us a month, and how many unfixed bugs does ember have",),
        holds=(785, 44),
        about=("Ixora", "Ember"),
        solution=lambda nb: (nb.support_fee("Ixora"), nb.product_profile("Ember")["open_bugs"]),
    ),
    Task(
        id="help_desk-08",
        kind="chain",
        prompts=("what did it cost us to deal with 7118",),
        holds=(214.5,),
        solution=lambda nb: nb.handling_cost(nb.ticket(7118)["minutes"]),
    ),
    Task(
        id="help_desk-09",
        kind="chain",
        prompts=("cuánto paga al mes el cliente que abrió el ticket 7025?",),
        language="es",
        holds=(2260,),
        solution=lambda nb: nb.support_fee(nb.ticket(7025)["customer"]),
    ),
    Task(
        id="help_desk-10",
        kind="chain",
        prompts=("typical time to close a case for the product with the most bugs",),
        holds=(164.0,),
        solution=lambda nb: nb.median_fix_time(
            nb.extremes(nb.apps, "open_bugs", 1)["product"].iloc[0]
        ),
    ),
    Task(
        id="help_desk-11",
        kind="follow-up",
        prompts=("wie viele tickets gibt es zu cinder?", "und zu drift?"),
        language="de",
        holds=(57,),
        solution=lambda nb: nb.n_tickets("Drift"),
    ),
    Task(
        id="help_desk-12",
        kind="follow-up",
        prompts=("how many replies did 7094 get", "how many people use that product"),
        holds=(8825,),
        solution=lambda nb: nb.product_profile(nb.ticket(7094)["product"])["users"],
    ),
    Task(
        id="help_desk-13",
        kind="action",
        prompts=("chart satisfaction against replies for me, replies along the bottom",),
        calls=(Call("scatterplot", {"df": "tickets", "x": "replies", "y": "satisfaction"}),),
        solution=lambda nb: nb.scatterplot(nb.tickets, "replies", "satisfaction"),
    ),
    Task(
        id="help_desk-14",
        kind="no tool",
        prompts=("great, see you tomorrow",),
    ),
    Task(
        id="help_desk-15",
        kind="unanswerable",
        prompts=("how many times did the beacon servers go down last year",),
    ),
)
