"""The conditions of the demo's synthetic patients. The concept ids are invented too."""

from typing import NamedTuple


class Condition(NamedTuple):
    """A diagnosis, with its names and the findings and treatments that go with it."""

    code: str
    """ICD-9, without its dot."""
    names: tuple[str, ...]
    """The commonest first. In `a|b`, other words come between a and b: a discontiguous mention."""
    findings: tuple[str, ...]
    treatments: tuple[str, ...]

    @property
    def concept(self) -> str:
        """Return the condition's invented concept id, which is "DEMO:" and its ICD-9 code."""
        return f"DEMO:{self.code}"


def _parse_conditions(table: str) -> tuple[Condition, ...]:
    """Parse a text with a paragraph for each condition: its code, names, findings and
    treatments.
    """
    conditions = []
    for entry in table.strip().split("\n\n"):
        code, *lists = (line.strip() for line in entry.splitlines())
        conditions.append(Condition(code, *(tuple(line.split("; ")) for line in lists)))
    return tuple(conditions)


# Each entry: code, names, findings, treatments. Between them they hold what makes the task hard:
# abbreviations, synonyms with no letters in common, look-alike opposites and an ambiguous "MS".
CONDITIONS = _parse_conditions("""
    78605
    shortness of breath; SOB; dyspnea; breathlessness; breathing|labored
    a sat of 88% on room air; accessory muscle use; a respiratory rate of 28
    oxygen by nasal cannula; albuterol nebs

    4280
    heart failure; CHF; congestive heart failure; cardiac failure; HF
    an EF of 25%; a raised JVP; an elevated BNP
    IV furosemide; fluid restriction

    41090
    myocardial infarction; MI; heart attack; myocardial infarct
    a rising troponin; ST elevations; an occluded LAD
    aspirin and a stent; a heparin drip

    42731
    atrial fibrillation; afib; AF; a-fib
    an irregularly irregular pulse; absent P waves
    diltiazem; cardioversion

    43491
    stroke; CVA; cerebrovascular accident; cerebral infarct
    a facial droop; slurred speech; an MCA occlusion
    alteplase; thrombectomy

    4019
    hypertension; HTN; high blood pressure; blood pressure|elevated
    a BP of 182/104; retinal nicking
    lisinopril; amlodipine

    4589
    hypotension; low blood pressure; hypotensive episode; blood pressure|low
    a BP of 78/40; cool extremities
    a saline bolus; norepinephrine

    7850
    tachycardia; rapid heart rate; fast pulse; heart rate|rapid
    a pulse of 134; a narrow-complex rhythm
    metoprolol; vagal maneuvers

    42789
    bradycardia; slow heart rate; slow pulse; heart rate|slow
    a pulse of 38; sinus pauses
    atropine; temporary pacing

    4240
    mitral regurgitation; MR; mitral regurg; mitral insufficiency; mitral valve|leaking
    a holosystolic murmur; a flail leaflet
    valve repair; afterload reduction

    3940
    mitral stenosis; MS; mitral valve narrowing; mitral valve|stenotic
    an opening snap; a diastolic rumble
    balloon valvotomy; valve replacement

    340
    multiple sclerosis; MS; demyelinating disease
    periventricular plaques; oligoclonal bands
    ocrelizumab; pulse steroids

    486
    pneumonia; PNA; lung infection; pneumonic process
    a lobar consolidation; purulent sputum
    ceftriaxone; azithromycin

    51289
    pneumothorax; PTX; collapsed lung; lung|collapsed
    absent breath sounds; an apical pleural line
    a chest tube; needle decompression

    41519
    pulmonary embolism; PE; pulmonary embolus; lung clot
    a filling defect on CTA; a raised D-dimer
    apixaban; enoxaparin

    5849
    acute kidney injury; AKI; acute renal failure; ARF
    a creatinine of 3.4; falling urine output
    gentle hydration; dialysis

    5920
    kidney stone; nephrolithiasis; renal calculus; kidney stones
    colicky flank tenderness; hydronephrosis on CT
    tamsulosin; lithotripsy

    5990
    urinary tract infection; UTI; urine infection
    positive nitrites; E. coli in the culture
    nitrofurantoin; a catheter change

    2767
    hyperkalemia; high potassium; elevated K; potassium|high
    a K of 6.4; peaked T waves
    calcium gluconate; patiromer

    2768
    hypokalemia; low potassium; low K; potassium|low
    a K of 2.7; U waves
    oral KCl; magnesium repletion

    25000
    diabetes; DM; diabetes mellitus; T2DM; type 2 diabetes
    an A1c of 9.2; a fasting glucose of 240
    metformin; insulin glargine

    78060
    fever; pyrexia; fevers; febrile episode; temperature|raised
    a Tmax of 39.4; rigors overnight
    acetaminophen; cooling blankets

    78703
    vomiting; emesis; throwing up
    bilious output; dry mucous membranes
    ondansetron; an NG tube

    7802
    syncope; fainting; syncopal episode; blackout
    a positive tilt test; a witnessed collapse
    compression stockings; midodrine

    80700
    rib fracture; rib fx; broken rib; fractured ribs; rib|fractured
    chest wall crepitus; a cortical break on x-ray
    a lidocaine patch; an intercostal block

    5781
    melena; black stools; tarry stools; stools|black
    a falling hemoglobin; a positive guaiac
    pantoprazole; upper endoscopy
""")
