/* Sources, exclusion, classes that come late, and the keys of a correction. */
#include <string.h>

#include "tests/http/fixtures.h"

#define VISIT_PATH "c/subjects/X/visits/bl"
#define WITH_TRACER(name) "{'sources':{'pet':{'tracer':'" name "'}}," LIKE_AD "}"

static void a_mistyped_tracer_can_be_corrected(void **state)
{
    const char *header = "subject_id,pet:c,source:pet\n";
    expect(*state, 201, "POST", "c/subjects", .csv = format(*state, "%sX,1,tracer=FGD", header));
    expect(*state, 200, "PATCH", VISIT_PATH, .json = "{'sources':{'PET':{'Tracer':'DFG'}}}");
    expect(*state, 201, "POST", "c/subjects", .csv = format(*state, "%sY,2,tracer=dfg", header));
    const char *replace = "c/subjects?on_conflict=replace";
    refuse(*state, 409, "source_mismatch", "POST", replace,
           .csv = format(*state, "%sX,1,tracer=FDG", header));
    refuse(*state, 409, "source_mismatch", "POST", replace,
           .csv = format(*state, "%sX,1,tracer=FDG\nY,2,tracer=PiB", header));
    assert_json(expect(*state, 200, "GET", "c"), "modalities/pet/tracer", "'DFG'");
    expect(*state, 201, "POST", replace,
           .csv = format(*state, "%sX,1,tracer=FDG\nY,2,tracer=FDG", header));
    assert_json(expect(*state, 200, "GET", "c"), "modalities/pet/tracer", "'FDG'");
}

static void a_cleared_modality_loses_its_source(void **state)
{
    const char *visit = "{'subject_id':'X','features':{'mri':{'a':1},'pet':{'c':2,'d':3}},"
                        "'sources':{'mri':{'tool':'T'},'pet':{'tracer':'FDG','unit':'SUVR'}}}";
    static const char *const cases[][2] = {
        {"{'features':{'pet':null}}", "{'mri':{'tool':'T'}}"},
        {"{'Features':{'PET':null,'MRI':{'a':4}}}", "{'mri':{'tool':'T'}}"},
        {"{'sources':{'pet':{'tracer':'PiB'}},'features':null}", "{'pet':{'tracer':'PiB'}}"},
        {"{'features':{'mri':null,'PET':{'c':null}},'sources':{'pet':{'unit':null}}}",
         "{'pet':{'tracer':'FDG'}}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect(*state, 201, "POST", "c/subjects", .json = visit);
        assert_json(expect(*state, 200, "PATCH", VISIT_PATH, .json = cases[i][0]), "sources",
                    cases[i][1]);
        expect(*state, 204, "DELETE", VISIT_PATH);
    }
}

static void sources_are_checked_against_the_model_that_answers(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,source:pet\nP00,tracer=FDG");
    expect(*state, 201, "POST", "c/subjects", .csv = small_table(*state));
    int version = number_at(expect(*state, 201, "POST", "c/models?wait=true"), "version");
    expect(*state, 200, "PATCH", "c", .json = format(*state, "{'pinned_version':%d}", version));
    expect(*state, 200, "PATCH", "c/subjects/P00/visits/bl", .json = WITH_TRACER("PiB"));
    expect(*state, 201, "POST", "c/models?wait=true");
    expect(*state, 201, "POST", "c/predictions", .json = WITH_TRACER("FDG"));
    refuse(*state, 409, "source_mismatch", "POST", "c/predictions", .json = WITH_TRACER("PiB"));
    refuse(*state, 409, "source_mismatch", "POST", "c/subjects/P00/visits/bl/predictions");
    expect(*state, 200, "PATCH", "c", .json = "{'pinned_version':null}");
    expect(*state, 201, "POST", "c/predictions", .json = WITH_TRACER("PiB"));
    refuse(*state, 409, "source_mismatch", "POST", "c/predictions", .json = WITH_TRACER("FDG"));
}

/* Eight people of one class, after a first row whose last two cells are given. */
static const char *controls(struct daemon *daemon, const char *source_and_excluded)
{
    const char *table = format(daemon,
                               "subject_id,diagnosis,mmse,pet:c,source:pet,excluded\n"
                               "X,AD,12,0.5,%s\n",
                               source_and_excluded);
    for (int i = 0; i < 8; i++) {
        table = format(daemon, "%sC%d,NC,%d,2.%d,tracer=FDG,\n", table, i, 27 + i % 4, i);
    }
    return table;
}

static void the_command_line_checks_sources_and_exclusion(void **state)
{
    const char *train = write_file(*state, "train.csv", controls(*state, ",TRUE"));
    const char *same = write_file(*state, "same.csv", "pet:c,source:pet\n2,tracer=fdg\n");
    const char *other = write_file(*state, "other.csv", "pet:c,source:pet\n2,tracer=PiB\n");
    assert_non_null(strstr(neurodx(*state, 0, "predict", "--train", train, same), "no_classes"));
    const char *refusal = neurodx(*state, 1, "predict", "--train", train, other);
    assert_non_null(strstr(refusal, "other.csv"));
    assert_non_null(strstr(refusal, "\"FDG\", not \"PiB\""));
    train = write_file(*state, "train.csv", controls(*state, "tracer=PiB,"));
    refusal = neurodx(*state, 1, "predict", "--train", train, same);
    assert_non_null(strstr(refusal, "train.csv"));
    assert_non_null(strstr(refusal, "\"PiB\", not \"FDG\""));
}

static void controls_may_be_enrolled_first(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .csv = controls(*state, ",yes"));
    struct response *answer = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(answer, "diagnosis", "null");
    assert_non_null(strstr(answer->body, "no_classes"));
    assert_json(expect(*state, 200, "GET", "c"), "classes_closed", "false");
    expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,diagnosis,pet:c\nM,MCI,1\n");
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "classes", "['MCI','NC']");
    assert_null(strstr(expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS)->body,
                       "no_classes"));
    refuse(*state, 422, "unknown_class", "POST", "c/subjects",
           .csv = "subject_id,diagnosis\nN,MIC\n");
}

static void a_visit_may_be_enrolled_as_excluded(void **state)
{
    fit_small_cohort(*state);
    const char *excluded = "{'subject_id':'X','diagnosis':'AD','excluded':true," LIKE_AD "}";
    struct response *reply = expect(*state, 201, "POST", "c/subjects", .json = excluded);
    assert_json(reply, "unused", "[]");
    assert_json(reply, "job", "null");
    assert_json(expect(*state, 200, "GET", VISIT_PATH), "excluded", "true");
    assert_json(expect(*state, 201, "POST", "c/subjects", .json = excluded), "unchanged", "1");
    expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,Excluded\nP00,1\nP01,false\n");
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "people", "23");

    const char *back = "subject_id,excluded\nX,no\n";
    refuse(*state, 409, "value_conflict", "POST", "c/subjects", .csv = back);
    expect(*state, 201, "POST", "c/subjects?on_conflict=replace", .csv = back);
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "people", "24");
    assert_json(expect(*state, 422, "POST", "c/subjects", .csv = "subject_id,excluded\nZ,maybe\n"),
                "column", "'excluded'");
}

static void a_correction_matches_keys_as_enrolment_does(void **state)
{
    expect(*state, 201, "POST", "c/subjects",
           .json = "{'subject_id':'X','age':70,'site':'A','scores':{'mmse':20,'adas_cog':9,"
                   "'moca':21},'features':{'mri':{'a_l':1,'b':2,'d':4},'pet':{'c':3}}}");
    struct response *visit =
        expect(*state, 200, "PATCH", VISIT_PATH,
               .json = "{'Subject ID':'X','Age':71,'SITE':null,'MMSE':22,'Excluded':true,"
                       "'Scores':{'ADAS-Cog':null,'MoCA':23},"
                       "'Features':{'MRI':{'A L':5,' B':null},'PET':null}}");
    assert_json(visit, "",
                "{'subject_id':'X','visit':'bl','age':71.0,'scores':{'mmse':22.0,'moca':23.0},"
                "'features':{'mri':{'a_l':5.0,'d':4.0}},'excluded':true}");
    refuse(*state, 422, "fixed_field", "PATCH", VISIT_PATH, .json = "{'Subject_ID':'Y'}");
    refuse(*state, 422, "duplicate_name", "PATCH", VISIT_PATH, .json = "{'age':1,'Age':2}");
    refuse(*state, 422, "unknown_field", "PATCH", VISIT_PATH, .json = "{'notes':null}");
    refuse(*state, 422, "unknown_field", "PATCH", VISIT_PATH, .json = "{'sources':{'pte':null}}");
    assert_json(refuse(*state, 422, "unknown_field", "PATCH", VISIT_PATH,
                       .json = "{'features':{'mir':null}}"),
                "pointer", "'/features/mir'");
    assert_string_equal(expect(*state, 200, "GET", VISIT_PATH)->body, visit->body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(a_mistyped_tracer_can_be_corrected),
        daemon_test(a_cleared_modality_loses_its_source),
        daemon_test(sources_are_checked_against_the_model_that_answers),
        daemon_test(the_command_line_checks_sources_and_exclusion),
        daemon_test(controls_may_be_enrolled_first),
        daemon_test(a_visit_may_be_enrolled_as_excluded),
        daemon_test(a_correction_matches_keys_as_enrolment_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
