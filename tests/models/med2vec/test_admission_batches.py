from hypothesis import given
from hypothesis import strategies as st

from medsyn.data.records import Admission
from medsyn.models.med2vec.admission_batches import AdmissionLoader


@given(st.lists(st.integers(1, 6), max_size=20), st.integers(2, 9), st.integers(0, 3))
def test_an_epoch_has_each_admission_once_with_a_patients_together_and_in_order(stays, size, epoch):
    histories = [
        [Admission(str(stay), str(patient), ("A",)) for stay in range(count)]
        for patient, count in enumerate(stays)
    ]
    loader = AdmissionLoader(histories, size, seed=0)
    batches = list(loader.batches(epoch))
    assert len(batches) == len(loader)
    seen = [admission for batch in batches for admission in batch.admissions]
    patients = [patient for batch in batches for patient in batch.patients.tolist()]
    assert patients == [int(admission.patient) for admission in seen]
    assert seen == [item for patient in dict.fromkeys(patients) for item in histories[patient]]
    assert len(seen) == sum(stays)
    resumed = loader.batches(epoch, start=1)
    assert [batch.admissions for batch in resumed] == [batch.admissions for batch in batches[1:]]
