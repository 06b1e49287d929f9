"""The round trip through a real Orthanc, and every form of report against other people's readers.
All people here are simulated. `make check-pacs` runs it, and leaves the reports in the build."""
import io
import json
import os
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import pydicom

import samples
import servers

COHORT = "/v1/cohorts/clinic"
REPORTS = servers.BUILD / "pacs-reports"
SR, ENCAPSULATED = "application/dicom", "application/dicom; document=pdf"
FHIR, PDF = "application/fhir+json", "application/pdf"
DISCLAIMER = "Not a cleared medical device"
PEOPLE, CLINIC = samples.cohort()
GENERATOR = random.Random(2)
IDENTITY = {"patient_id": "42", "study_uid": "2.25.42", "study_date": "2024-05-01",
            "study_time": "093000", "study_id": "1"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command}: {done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def keep(name, content):
    (REPORTS / name).write_bytes(content)
    return REPORTS / name


def new_report(**attributes):
    return samples.volumetry(samples.draw_volumes(GENERATOR, 0.8), **attributes)


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.neurodx = servers.neurodx(cls.folder)
        cls.addClassCleanup(cls.neurodx.stop)
        cls.neurodx.start()
        cls.neurodx.call(f"{COHORT}/subjects", samples.aseg_table(PEOPLE), "text/csv")
        cls.neurodx.call(f"{COHORT}/subjects", CLINIC, "text/csv")
        cls.neurodx.call(f"{COHORT}/models?wait=true", {})

    def read_dicom(self, name, content):
        path = keep(name, content)
        self.assertNotIn("Error", run("dciodvfy", path, errors="replace"))
        return pydicom.dcmread(path)

    def sr_text(self, name, content):
        self.read_dicom(name, content)
        text = run("dsrdump", "+Pl", "+Pc", REPORTS / name)
        self.assertNotIn("E:", [line[:2] for line in text.splitlines()])
        return text

    def pdf_text(self, name, content):
        path = keep(name, content)
        self.assertRegex(run("pdfinfo", path), r"Pages: +1\n")
        self.assertEqual(run("pdftoppm", "-png", "-singlefile", path, path), "")
        return " ".join(run("pdftotext", "-layout", path, "-").split())


class RoundTrip(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        token = cls.neurodx.call("/v1/tokens", {"name": "pacs", "roles": ["predict"]})["token"]
        (cls.folder / "token").write_text(token + "\n")
        cls.orthanc = servers.orthanc(cls.folder, COHORT)
        cls.addClassCleanup(cls.orthanc.stop)
        cls.orthanc.start()

    def store(self, report):
        return self.orthanc.call("/instances", samples.part10(report), SR)["ParentStudy"]

    def catch_up(self):
        """Gives the number of reports that still wait."""
        return int(self.orthanc.call("/tools/execute-script", "print(NeurodxCatchUp())", accept=""))

    def instances(self, study):
        return self.orthanc.call(f"/studies/{study}/instances")

    def results(self, study, count):
        """Our files in the order that they were filed."""
        servers.wait_for(lambda: len(self.instances(study)) >= count)
        self.assertEqual(self.catch_up(), 0)
        self.assertEqual(len(self.instances(study)), count)
        arrivals = [change["ID"] for change in self.orthanc.call("/changes?limit=1000")["Changes"]]
        names = sorted((instance["ID"] for instance in self.instances(study)), key=arrivals.index)
        files = [self.orthanc.call(f"/instances/{name}/file", accept=SR) for name in names]
        return [file for file in files
                if pydicom.dcmread(io.BytesIO(file)).Manufacturer == "neurodx"]

    def test_results_join_the_study_and_a_second_report_replaces_them(self):
        report = new_report()
        study = self.store(report)
        sr, document = self.results(study, 3)
        self.assertIn("Müller^Zoë", self.sr_text("filed-sr.dcm", sr))
        document = self.read_dicom("filed-pdf.dcm", document)
        self.assertEqual(document.PatientName, "Müller^Zoë")
        self.assertIn("Müller, Zoë", self.pdf_text("filed.pdf", document.EncapsulatedDocument))

        self.store(new_report(StudyInstanceUID=report.StudyInstanceUID))
        second = self.read_dicom("revised-sr.dcm", self.results(study, 6)[2])
        replaced = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0]
        self.assertEqual(replaced.ReferencedSOPSequence[0].ReferencedSOPInstanceUID,
                         pydicom.dcmread(io.BytesIO(sr)).SOPInstanceUID)
        stored = b"".join(path.read_bytes() for path in self.folder.glob("neurodx.db*"))
        for secret in "ller", "00731942", "19490817", "1949-08-17":
            self.assertNotIn(secret.encode(), stored + self.neurodx.log.read_bytes())

    def test_nothing_is_lost_while_neurodx_is_down_and_orthanc_restarts(self):
        self.neurodx.stop()
        studies = [self.store(new_report(PatientID=f"down-{i}")) for i in range(3)]
        self.assertEqual(self.catch_up(), 3)
        self.orthanc.stop()
        self.orthanc.start()
        self.assertEqual(self.catch_up(), 3)
        self.neurodx.start()
        self.store(new_report(PatientID="up", SOPClassUID=pydicom.uid.MRImageStorage))
        for study in studies:
            self.assertEqual(len(self.results(study, 3)), 2)

    def test_a_report_that_is_sent_again_does_not_bring_an_erased_patient_back(self):
        report = new_report(PatientID="erased")
        study = self.store(report)
        self.results(study, 3)
        newest = self.neurodx.call(f"{COHORT}/predictions?limit=1")["predictions"][0]
        subject = newest["subject_id"]
        self.neurodx.call(f"{COHORT}/subjects/{subject}", method="DELETE", accept="*/*")
        [instance] = [each["ID"] for each in self.instances(study)
                      if each["MainDicomTags"]["SOPInstanceUID"] == report.SOPInstanceUID]
        state = self.folder / "state"
        state.write_text(f"{state.read_text()}{instance}\n")
        self.assertEqual(self.catch_up(), 0)
        self.assertIn("its reply went with an erasure", self.orthanc.log.read_text())
        self.assertEqual(
            self.neurodx.call(f"{COHORT}/predictions?subject_id={subject}")["predictions"], [])

    def test_a_wrong_token_waits_and_a_useless_report_does_not(self):
        token = (self.folder / "token").read_text()
        (self.folder / "token").write_text("wrong")
        useless = self.store(samples.volumetry({}, PatientID="useless"))
        good = self.store(new_report(PatientID="patient"))
        self.assertEqual(self.catch_up(), 2)
        (self.folder / "token").write_text(token)
        self.assertEqual(self.catch_up(), 0)
        self.assertEqual(len(self.results(good, 3)), 2)
        self.assertEqual(self.results(useless, 1), [])
        self.assertIn("was refused: no Measurement Group", self.orthanc.log.read_text())


class Forms(Case):
    def predict(self, volumes, subject_id=None):
        return self.neurodx.call(f"{COHORT}/predictions", {
            "subject_id": subject_id, "age": 74, "sex": "F",
            "features": {"mri_aseg_volume": volumes}})["id"]

    def render(self, prediction, form, cohort=COHORT, **identity):
        return self.neurodx.call(f"{cohort}/predictions/{prediction}/report",
                                 IDENTITY | identity, accept=form)

    def fhir_errors(self, *paths):
        script = Path(__file__).with_name("validate_fhir.cjs")
        environment = os.environ | {"NODE_PATH": str(servers.TOOLS / "node_modules")}
        return list(json.loads(run("node", script, *paths, env=environment)).values())

    def texts(self, name, prediction, cohort=COHORT):
        """Checks each form, and gives what the SR, the PDF and the Bundle say."""
        sr, document, pdf, bundle = (self.render(prediction, form, cohort)
                                     for form in (SR, ENCAPSULATED, PDF, FHIR))
        document = self.read_dicom(f"{name}-pdf.dcm", document)
        self.assertEqual(document.EncapsulatedDocument[:document.EncapsulatedDocumentLength], pdf)
        self.assertEqual(self.fhir_errors(keep(f"{name}.json", bundle)),
                         [{"fhir": [], "medplum": []}])
        texts = self.sr_text(f"{name}-sr.dcm", sr), self.pdf_text(f"{name}.pdf", pdf)
        for text in *texts, bundle.decode():
            self.assertEqual(text.count(DISCLAIMER), 1)
        return *texts, bundle.decode()

    def test_a_revised_estimate(self):
        volumes = samples.draw_volumes(GENERATOR, 0.7)
        first = self.predict(volumes, "revised")
        self.render(first, SR)
        texts = self.texts("estimate", self.predict(volumes | {"Left-Putamen": None}, "revised"))
        for text in texts:
            for words in (f"replaces prediction {first}", "no test was administered",
                          "Only these classes were considered", "AD 33.3%", "Plausible at the 90%",
                          "9 of the model's 10 features", "Estimated MMSE"):
                self.assertIn(words, text)
        self.assertRegex(texts[1], r"hippocampus \d{4} [−+]\d\.\d <?\d")

    def test_an_abstention(self):
        volumes = dict.fromkeys(PEOPLE["S000"], 1e6)
        for text in self.texts("abstention", self.predict(volumes)):
            self.assertIn("No estimate: the model abstained", text)
            self.assertNotIn("Most probable", text)
            self.assertNotIn("Estimated MMSE", text)

    def test_a_crowded_page_and_then_its_model_dropped(self):
        names = [f"Класс {i} " + "(long) \\ " * 10 + "end" for i in range(20)]
        table = "subject_id,diagnosis,score:z,m:a,m:b\n" + "".join(
            f"P{i},{names[i % 20]},{i % 20},{GENERATOR.gauss(i % 20, 1)},{GENERATOR.random()}\n"
            for i in range(200))
        cohort = "/v1/cohorts/many"
        self.neurodx.call(f"{cohort}/subjects", table, "text/csv")
        prediction = self.neurodx.call(f"{cohort}/predictions", {"features": {"m": {"a": 3}}})
        for text in self.texts("crowded", prediction["id"], cohort):
            self.assertIn("Класс 19", text)
        self.neurodx.call(f"{cohort}/subjects/P0", accept="", method="DELETE")
        self.assertIn("Not available: the model that answered is no longer kept",
                      self.pdf_text("no-norms.pdf", self.render(prediction["id"], PDF, cohort)))

    def test_names_beyond_ascii(self):
        prediction = self.predict(samples.draw_volumes(GENERATOR, 0))
        for name, shown in [("Yamada^Tarō=山田^太郎=やまだ^たろう", "Yamada, Tarō"),
                            ("Παπαδόπουλος^Łukasz", "Παπαδόπουλος, Łukasz"),
                            ("王^小东", "(in a script that")]:
            for form in SR, ENCAPSULATED:
                file = self.read_dicom("name.dcm", self.render(prediction, form, patient_name=name))
                self.assertEqual(str(file.PatientName), name)
            self.assertIn(shown, self.pdf_text("name.pdf", file.EncapsulatedDocument))

    def test_the_fhir_validators_can_fail(self):
        bundle = self.render(self.predict(PEOPLE["S001"]), FHIR).replace(b'"status"', b'"state"')
        errors, = self.fhir_errors(keep("broken.json", bundle))
        self.assertTrue(errors["fhir"] and errors["medplum"])

    def test_dcm2json_gives_the_numbers_of_the_same_volumes_as_json(self):
        volumes = samples.draw_volumes(GENERATOR, 1)
        path = keep("volumetry.dcm", samples.part10(samples.volumetry(volumes)))
        scored = self.neurodx.call(f"{COHORT}/predictions", run("dcm2json", path),
                                   "application/dicom+json")
        expected = self.neurodx.call(f"{COHORT}/predictions/{self.predict(volumes)}")
        self.assertEqual(scored["input"]["features_given"], 10)
        for name, probability in expected["probabilities"].items():
            self.assertAlmostEqual(scored["probabilities"][name], probability, delta=1e-9)


if __name__ == "__main__":
    shutil.rmtree(REPORTS, ignore_errors=True)
    REPORTS.mkdir()
    unittest.main()
