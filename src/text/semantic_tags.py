"""The tag that ends each of SNOMED CT's fully specified names, as in "Asthma (disorder)"."""

_INTERNATIONAL = """
    disorder, finding, situation, event, procedure, regime/therapy, body structure, cell,
    cell structure, morphologic abnormality, specimen, observable entity, organism, substance,
    physical force, physical object, product, medicinal product, medicinal product form,
    clinical drug, qualifier value, administration method, basic dose form, calculation,
    disposition, dose form, intended site, product name, release characteristic, role, supplier,
    state of matter, transformation, unit of presentation, environment, environment / location,
    geographic location, record artifact, social concept, ethnic group, life style, occupation,
    person, racial group, religion/philosophy, staging scale, assessment scale, tumor staging,
    special concept, inactive concept, navigational concept, snomed rt+ctv3, metadata, attribute,
    core metadata concept, foundation metadata concept, link assertion, linkage concept,
    namespace concept, owl metadata concept,
"""
_OF_EARLIER_RELEASES = """
    administrative concept, biological function, context-dependent category, number, combined site,
    contextual qualifier, surface region, property, isbt symbol, observation, function, morphology,
    living organism, virtual clinical drug,
"""
_OF_NATIONAL_DRUG_LISTS = """
    real clinical drug, real medicinal product, packaged clinical drug, real packaged clinical drug,
    branded clinical drug, clinical drug package, branded clinical drug package,
    containerized branded clinical drug package, branded product, product package,
    branded product package, containerized branded product package, medicinal product unit of use,
    medicinal product pack, au substance, au qualifier, trade product, trade product unit of use,
    trade product pack, containered trade product pack,
"""
_ALL = _INTERNATIONAL + _OF_EARLIER_RELEASES + _OF_NATIONAL_DRUG_LISTS
TAGS = frozenset(tag.strip() for tag in _ALL.split(",")[:-1])


def without_tag(name: str) -> str:
    """Return a name without its final SNOMED tag, so that "Asthma (disorder)" gives "Asthma".

    Other words in brackets, such as "(left)", stay.
    """
    if "(" not in name:
        return name
    words, _, last = name.rstrip().rpartition("(")
    is_tag = last.endswith(")") and " ".join(last[:-1].casefold().split()) in TAGS
    return words.rstrip() if is_tag and words.strip() else name
