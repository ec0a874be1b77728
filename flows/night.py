"""The steps of one run, and what they hand each other. `nightly` puts them in order."""

import logging
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from corrocast.assessment import verdicts
from corrocast.assessment.lives import life_of
from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import CorrocastError, NoModel, NotEnoughData
from corrocast.domain.verdict import Verdict
from corrocast.expectations import validation
from corrocast.features.materialize import materialize
from corrocast.flows import train
from corrocast.flows.judge import alarms_before, circuit_verdict, verdict_alerts
from corrocast.flows.steps import Steps
from corrocast.inference.champion import load_champion
from corrocast.inference.predictor import Predictor
from corrocast.monitoring import nightly_checks
from corrocast.records.drift import Drift
from corrocast.records.life import Life, LifeQuestion
from corrocast.records.screening import Delivery, Screening
from corrocast.records.standing import Outlook, Standing
from corrocast.reports.advice import with_advice
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.sources import inbox
from corrocast.sources.overwrite_alerts import overwrite_alerts
from corrocast.storage.alert_log import open_alerts, reconcile
from corrocast.storage.layout import Layout
from corrocast.storage.screenings import load_screening
from corrocast.storage.summary import verdict as status_of
from corrocast.training.job import Job

log = logging.getLogger("corrocast")


class Night(Steps):
    def __init__(self, site: Site, layout: Layout, as_of: date) -> None:
        super().__init__()
        self.site, self.layout, self.as_of = site, layout, as_of
        self.subjects = [*site.circuits, *site.studies]
        self.deliveries: list[Delivery] = []
        self.screenings: dict[str, Screening] = {}
        self.drift: dict[str, Drift] = {}
        self.outlooks: dict[str, Outlook] = {}
        self.lives: dict[str, Life] = {}
        self.unassessable: dict[str, str] = {}  # This says why a well has no life.
        self.verdicts: dict[str, Verdict] = {}
        self.ingest_only = False
        self.promoted: set[str] = set()
        self.remarks: dict[str, str] = {}  # by problem: why it was not trained
        self.holding: list[Alert] = []
        self.opened: list[Alert] = []
        self.closed: list[Alert] = []

    def _problems(self, subject: str) -> list[ProblemSpec]:
        return [spec for spec in self.site.problems.values() if spec.subject == subject]

    def _champions(self, subject: str) -> dict[str, Predictor]:
        found = {}
        for spec in self._problems(subject):
            with suppress(NoModel):
                found[spec.name] = load_champion(self.layout, spec.name).predictor
        return found

    def _monitor(self, step: str, subject: str, work: Any) -> Any:
        site, layout, as_of = self.site, self.layout, self.as_of
        return self.run(
            step, subject, lambda: work(site, layout, subject, as_of, self._champions(subject))
        )

    def ingest(self) -> None:
        log.info("Reading the inbox")
        deliveries = self.run("ingest", "", inbox.ingest, self.site, self.layout)
        self.deliveries = deliveries or []
        if deliveries is None:
            self.failed_subjects |= {*self.subjects, *self.site.sources}
        else:
            given = (self.site, self.layout, self.as_of)
            self.holding += self.run("ingest", "corrections", overwrite_alerts, *given) or []

    def validate(self, subject: str) -> bool:
        log.info("Validating %s", subject)
        given = (self.site, self.layout, subject, self.as_of, self.deliveries)
        if screening := self.run("validate", subject, validation.validate, *given):
            self.screenings[subject] = screening
            self.holding += screening.alerts
        else:  # the alerts of its feeds were not assessed either
            self.failed_subjects.update(self._problems(subject)[0].declared.sources)
        return screening is not None

    def watch(self, subject: str) -> set[str]:
        """With last night's champions. Gives the problems whose search must start afresh."""
        log.info("Monitoring %s", subject)
        if not (watched := self._monitor("watch", subject, nightly_checks.watch)):
            return set()
        self.drift[subject] = watched.drift
        self.holding += watched.alerts
        return set(watched.search_again)

    def materialize(self, subject: str, search_again: set[str]) -> list[Job]:
        """Gives the trainings that the new features call for."""

        def work() -> list[Job]:
            log.info("Materializing %s", subject)
            site, layout, jobs = self.site, self.layout, []
            revision = materialize(site, layout, subject, self.screenings[subject].fingerprint)
            for spec in self._problems(subject):
                try:
                    job = train.plan(
                        site, layout, spec.name, revision, self.as_of, spec.name in search_again
                    )
                except NotEnoughData as lack:
                    self.remarks[spec.name] = str(lack)
                    continue
                if job is None:
                    self.remarks[spec.name] = "Nothing new to train on."
                else:
                    jobs.append(job)
            return jobs

        return self.run("materialize", subject, work) or []

    def promote(self, problem: str, training: Any) -> None:
        try:
            outcome = training.result()
        except Exception as error:
            self.fail("train", problem, error)
            self.remarks[problem] = "Tonight's training failed."
            return
        if isinstance(outcome, NotEnoughData):
            self.remarks[problem] = str(outcome)
        elif self.run("promote", problem, train.settle, self.layout, outcome):
            log.info("Promoted %s for %s", outcome.card.model, problem)
            self.promoted.add(problem)

    def issue(self, subject: str) -> None:
        for spec in self._problems(subject):
            self.holding += train.refusals(self.layout, spec, self.as_of)
        if issued := self._monitor("issue", subject, nightly_checks.issue):
            self.holding += issued.alerts
            self.outlooks |= issued.outlooks

    def recall(self, subject: str) -> None:
        """For an earlier night's report: what is stored, with nothing changed."""
        if screening := load_screening(self.layout, subject):
            self.screenings[subject] = screening
        if subject in self.site.circuits:
            self._look_ahead(subject)

    def _look_ahead(self, circuit: str) -> None:
        self.outlooks |= self._monitor("recall", circuit, nightly_checks.outlooks) or {}

    def assess_well(self, well: str) -> None:
        def work() -> None:
            question = LifeQuestion.model_validate({"well": well})
            try:
                tomorrow = self.as_of + timedelta(1)
                self.lives[well] = life_of(question, self.site, self.layout, tomorrow)
            except CorrocastError as error:  # One well's mistake stops that well only.
                self.unassessable[well] = str(error)

        self.run("assess", well, work)

    def keep_alerts(self) -> None:
        """A run that only ingests does not monitor, so monitoring's alerts stay as they are.

        Its verdicts rest on the new readings and on the champions that already serve.
        """
        self.ingest_only = True
        self.holding += filter(nightly_checks.raised_here, open_alerts(self.layout))
        for circuit in self.site.circuits.keys() & self.screenings.keys():
            self._look_ahead(circuit)
        for well in self.site.wells:
            self.assess_well(well)

    def _well_evidence(self, well: str) -> Life | str:
        cause = self.unassessable.get(well, "the step failed").strip().rstrip(".")
        return self.lives.get(well) or f"Its life could not be worked out: {cause}."

    def judge(self) -> None:
        """Gives each asset its verdict, and raises the alerts that carry them."""
        alarms = alarms_before(self.layout, self.as_of)

        def work(name: str) -> Verdict:
            if name not in self.screenings:
                return verdicts.judge(
                    "Its readings could not be validated tonight.", alarms.get(name)
                )
            # Monitoring that did not run tonight has lifted none of its doubts.
            failed = name in self.failed_subjects
            alerts = self.holding + (open_alerts(self.layout, self.as_of) if failed else [])
            given = (self.site, self.layout, name, self.as_of, self.outlooks, alerts)
            verdict, raised = circuit_verdict(*given)
            self.holding += raised
            return verdict

        def judge_circuit(name: str) -> Verdict:
            found = self.run("judge", name, work, name)
            return found or verdicts.judge("Its evidence could not be read.", alarms.get(name))

        found = [(name, judge_circuit(name)) for name in self.site.circuits]
        found += [
            (name, verdicts.judge(self._well_evidence(name), alarms.get(name)))
            for name in self.site.wells
        ]
        # A pipe may have its circuit's name, and the worse of the two then stands.
        for name, verdict in sorted(found, key=lambda each: each[1].rank):
            self.verdicts.setdefault(name, verdict)
        self.holding += verdict_alerts(self.layout, self.as_of, self.verdicts)

    @property
    def assets(self) -> dict[str, Any]:
        return {name: found.as_json() for name, found in self.verdicts.items()}

    def alert(self) -> None:
        reported = None if self.ingest_only else self.as_of
        holding = [with_advice(alert, self.site, reported) for alert in self.holding]
        targets = self.site.probe_targets.values()
        unassessed = self.failed_subjects | {
            t.name for t in targets if t.asset in self.failed_subjects
        }
        given = (self.layout, self.as_of, holding, unassessed)
        self.opened, self.closed = self.run("alert", "", reconcile, *given) or ([], [])

    @property
    def standings(self) -> dict[str, Standing]:
        return {
            name: train.standing(self.layout, spec, name in self.promoted, self.remarks.get(name))
            for name, spec in self.site.problems.items()
        }

    def report(self, newest: bool) -> str | None:
        def work() -> str:
            alerts = open_alerts(self.layout, None if newest else self.as_of)
            problems = self.standings
            content = NightReport(
                as_of=self.as_of,
                status=status_of(self.failures, alerts, problems),
                failures=self.failures,
                problems=problems,
                alerts=alerts,
                opened=self.opened,
                closed=self.closed,
                deliveries=self.deliveries,
                screenings=self.screenings,
                outlooks=self.outlooks,
                drift=self.drift,
                lives=self.lives,
                verdicts=self.verdicts,
            )
            page = write_night(self.site, self.layout, content, newest)
            return page.relative_to(self.layout.root).as_posix()

        log.info("Writing the report")
        return self.run("report", "", work)
