"""Whatever users do, the product's figures are the model's."""

import os
from datetime import UTC, datetime
from random import Random

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from reference.comparison import Look, Pair, explain
from reference.users import Users

START = int(datetime(2026, 3, 10, 9, tzinfo=UTC).timestamp())
SHIPS = int(os.environ.get("PRATIQUE_REFERENCE_SHIPS", "2"))
SEED = int(os.environ.get("PRATIQUE_REFERENCE_SEED", "0"))
STEPS, DEEDS_A_STEP = 14, 9


class Ship(RuleBasedStateMachine):
    """There is time for few steps, so the deeds are dealt in shuffled rounds, which leave none out.

    Hypothesis would shrink by making every comparison again. `explain` makes only the last.
    """

    def __init__(self):
        super().__init__()
        self.pair = Pair(START)

    @initialize(number=st.integers(0, 2**32))
    def commission(self, number):
        self.random = Random(number)
        self.users = Users(self.pair, self.random)

    @rule()
    def work_and_compare(self):
        self.users.work(DEEDS_A_STEP)
        look = self.choose_look()
        found = self.pair.disagreements(look)
        assert not found, explain(self.pair, look, found)

    def choose_look(self):
        model, look = self.pair.model, Look(self.users.disease())
        past = [v for v in model.voyages()[:-1] if any(model.stays_on(w, v) for w in model.people)]
        if past and self.random.random() < 0.4:
            look.voyage = self.random.choice(past[-2:]).name
        else:
            days = sorted({fact.day for fact in model.facts if fact.day})[1:] or [model.today()]
            look.day = min(self.random.choice(days[-8:]) + self.random.randint(0, 3), model.today())
        return look

    def teardown(self):
        self.pair.product.close()


def test_the_product_agrees_with_the_model():
    chosen = settings(
        max_examples=SHIPS,
        stateful_step_count=STEPS,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(SEED)(Ship), settings=chosen)
