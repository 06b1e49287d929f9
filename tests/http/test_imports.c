/* Tools' files, mappings, dry runs and exports, over HTTP and from the command line. */
#include <string.h>
#include <sys/stat.h>

#include "tests/http/client.h"

#define FORM "multipart/form-data; boundary=b"
#define PART(name, text)                                                                           \
    "--b\r\nContent-Disposition: form-data; name=\"" name "\"\r\n\r\n" text "\r\n"
#define END "--b--\r\n"
#define ODD_TABLE "Patient;Grp;CDR;Hip L\n007;CN;0;3,5\n008;AD;1;2,5\n"
#define MAPPING "{\"columns\":{\"Patient\":\"subject_id\",\"Grp\":\"diagnosis\",\"*\":\"mri:*\"}}"

enum {
    PEOPLE = 24
};

static const char *aseg(struct daemon *daemon, int volume)
{
    return format(daemon,
                  "# cvs_version 7.4.1\n# hostname secret\n# subjectname secret\n"
                  "# ColHeaders SegId Volume_mm3 StructName\n"
                  "17 %d Left-Hippocampus\n10 %d Left-Thalamus\n",
                  volume, 7000 + volume % 89);
}

static int volume_of(int person)
{
    return (person % 2 == 0 ? 4200 : 2800) + 13 * person;
}

static const char *participants(struct daemon *daemon)
{
    const char *table = "participant_id\tdiagnosis\tADAS11\tADAS13\n";
    for (int i = 0; i < PEOPLE; i++) {
        table = format(daemon, "%ssub-%02d\t%s\t%d\t%d\n", table, i, i % 2 == 0 ? "CN" : "AD",
                       5 + i % 2 * 15 + i % 3, 8 + i % 2 * 22 + i % 5);
    }
    return table;
}

static void a_dry_run_stores_nothing_and_a_mapping_is_remembered(void **state)
{
    struct response *blind =
        expect(*state, 200, "POST", "c/subjects?dry_run=true", .csv = ODD_TABLE);
    assert_json(blind, "faults/0/code", "'missing_subject_id'");
    assert_json(blind, "files/0/columns/0",
                "{'column':'Patient','read_as':null,'reason':'unknown'}");
    static const char form[] = PART("file", ODD_TABLE) PART("mapping", MAPPING) END;
    struct response *dry =
        expect(*state, 200, "POST", "c/subjects?dry_run=true", .csv = form, .type = FORM);
    assert_json(dry, "created", "2");
    assert_json(dry, "files/0/columns/2/reason", "'gives_answer_away'");
    assert_json(dry, "files/0/columns/3/read_as", "'mri:Hip L'");
    refuse(*state, 404, "unknown_cohort", "GET", "c");

    assert_json(expect(*state, 201, "POST", "c/subjects", .csv = form, .type = FORM), "unused",
                "['CDR']");
    assert_json(expect(*state, 200, "GET", "c/mapping"), "columns/Grp", "'diagnosis'");
    static const char later[] = "Patient,Grp,Hip L\n007,nc,9\n009,nc,3\n";
    dry = expect(*state, 200, "POST", "c/subjects?dry_run=true", .csv = later);
    assert_json(dry, "faults/0/code", "'value_conflict'");
    assert_json(dry, "created", "1");
    refuse(*state, 404, "unknown_subject", "GET", "c/subjects/009");
    assert_json(expect(*state, 200, "POST", "c/predictions?dry_run=true", .csv = later),
                "files/0/columns/1/reason", "'outcome'");

    refuse(*state, 422, "invalid_mapping", "PUT", "c/mapping", .json = "{'colums':{}}");
    assert_json(
        expect(*state, 422, "PUT", "c/mapping", .json = "{'values':{'subject_id':{'1':'A'}}}"),
        "pointer", "'/values/subject_id'");
    expect(*state, 200, "PUT", "c/mapping", .json = "{}");
    refuse(*state, 422, "missing_subject_id", "POST", "c/subjects", .csv = later);
    refuse(*state, 400, "malformed_multipart", "POST", "c/subjects", .csv = PART("file", "x"),
           .type = FORM);
}

static void faults_come_at_once_and_good_rows_on_request(void **state)
{
    expect(*state, 201, "POST", "c/subjects",
           .csv = "subject_id,pet:a,source:pet\nA,1,tracer=FDG\n");
    static const char table[] =
        "subject_id,mmse,pet:a,source:pet\nB,31,x,\nC,20,1,\nA,,2,\nD,,1,tracer=PIB\n";
    struct response *refused =
        refuse(*state, 422, "out_of_range", "POST", "c/subjects", .csv = table);
    assert_json(refused, "faults/1/column", "'pet:a'");
    assert_json(expect(*state, 200, "GET", "c"), "counts/visits", "1");
    struct response *partly =
        expect(*state, 201, "POST", "c/subjects?on_error=skip", .csv = table, .key = "k");
    assert_json(partly, "created", "1");
    assert_json(partly, "skipped", "3");
    assert_json(partly, "faults/2/code", "'value_conflict'");
    assert_json(partly, "faults/3/row", "5");
    assert_string_equal(
        partly->body,
        expect(*state, 201, "POST", "c/subjects?on_error=skip", .csv = table, .key = "k")->body);
    assert_json(expect(*state, 200, "GET", "c"), "counts/subjects", "2");
}

static void files_that_come_days_apart_make_one_visit(void **state)
{
    expect(*state, 201, "POST", "c/subjects?subject_id=A&date=2020-01-05",
           .csv = aseg(*state, 4000), .type = "text/plain");
    expect(*state, 201, "POST", "c/subjects?subject_id=A&date=2021-01-05",
           .csv = aseg(*state, 3900), .type = "text/plain");
    static const char pet[] = "c/subjects?subject_id=A&date=2020-01-19&tracer=FDG&reference=pons";
    static const char gtm[] = " 1 17 Left-Hippocampus subcort_gm 1200 80.5 1.25 0.09\n";
    assert_json(expect(*state, 201, "POST", pet, .csv = gtm, .type = "text/plain"), "updated", "1");
    assert_json(expect(*state, 201, "POST", pet, .csv = gtm, .type = "text/plain"), "unchanged",
                "1");
    expect(*state, 201, "POST", "c/subjects",
           .csv = "id,visit,date,dx,site\nA,bl,2019-12-20,MCI,Z\xfcrich\nA,m12,2021-01-20,AD,\n",
           .type = "text/csv; charset=ISO-8859-1");
    struct response *subject = expect(*state, 200, "GET", "c/subjects/A");
    assert_int_equal(size_at(subject, "visits"), 2);
    assert_json(subject, "visits/0/features/pet_fdg_gtm/Hippocampus_L", "1.25");
    assert_json(subject, "visits/0/diagnosis", "'MCI'");
    assert_json(subject, "visits/0/site", "'Z\u00fcrich'");
    assert_json(subject, "visits/1/visit", "'m12'");
    assert_json(subject, "visits/1/features/mri_aseg_volume/Hippocampus_L", "3900.0");
    assert_null(strstr(subject->body, "secret"));
    expect(*state, 201, "POST", "c/subjects", .csv = "id,date\nB,2022-01-01\nB,2020-01-01\n");
    assert_json(expect(*state, 200, "GET", "c/subjects/B/visits/bl"), "date", "'2020-01-01'");
    assert_json(expect(*state, 200, "GET", "c/features"), "features/0/region/title",
                "'Left hippocampus'");
    assert_true(size_at(expect(*state, 200, "GET", "/v1/regions"), "regions") > 600);
}

/* Gives the SUBJECTS_DIR. */
static const char *write_subjects(struct daemon *daemon)
{
    const char *top = format(daemon, "%s/subjects", daemon->directory);
    assert_int_equal(mkdir(top, 0700), 0);
    for (int i = 0; i < PEOPLE; i++) {
        assert_int_equal(mkdir(format(daemon, "%s/sub-%02d", top, i), 0700), 0);
        assert_int_equal(mkdir(format(daemon, "%s/sub-%02d/stats", top, i), 0700), 0);
        write_file(daemon, format(daemon, "subjects/sub-%02d/stats/aseg.stats", i),
                   aseg(daemon, volume_of(i)));
    }
    return top;
}

static void folders_are_converted_scored_and_exported(void **state)
{
    struct daemon *daemon = *state;
    const char *folder = write_subjects(daemon);
    const char *clinical = write_file(daemon, "participants.tsv", participants(daemon));
    const char *table = neurodx(daemon, 0, "convert", folder, clinical);
    assert_non_null(
        strstr(neurodx(daemon, 0, "convert", "--dry-run", folder), "mri_aseg_volume:Thalamus_L"));
    assert_json(expect(daemon, 201, "POST", "c/subjects", .csv = table), "created", "24");

    const char *scan = aseg(daemon, 2900);
    struct response *answer = expect(daemon, 201, "POST", "c/predictions?subject_id=%3Dnew",
                                     .csv = scan, .type = "text/plain");
    assert_json(answer, "diagnosis", "'AD'");
    assert_json(answer, "scores/adas_cog_11/scale/name", "'ADAS-Cog 11'");
    const char *file = write_file(daemon, "aseg.stats", scan);
    json_t *printed = json_loads(
        neurodx(daemon, 0, "predict", "--train", folder, "--train", clinical, file), 0, NULL);
    json_array_append_new(daemon->parsed, printed);
    assert_string_equal(json_string_value(at(printed, "scores/adas_cog_11/scale/name")),
                        "ADAS-Cog 11");
    assert_string_equal(json_string_value(at(printed, "scores/adas_cog_13/scale/name")),
                        "ADAS-Cog 13");
    assert_true(json_equal(at(printed, "probabilities"), at(answer->json, "probabilities")));
    assert_non_null(
        strstr(neurodx(daemon, 0, "predict", "--csv", "--train", folder, "--train", clinical, file),
               ",predicted:probability:AD,"));

    expect(daemon, 201, "POST", "c/predictions",
           .json = "{'subject_id':'=new','features':{'mri_aseg_volume':{'Lhippo':4300}}}");
    const char *answers = expect(daemon, 200, "GET", "c/predictions.csv")->body;
    assert_non_null(strstr(answers, "\n'=new,bl,"));
    struct response *again = expect(daemon, 201, "POST", "c/predictions", .csv = answers);
    assert_int_equal(size_at(again, "predictions"), 2);
    assert_json(again, "predictions/0/subject_id", "'=new'");
    assert_true(json_equal(at(again->json, "predictions/0/probabilities"),
                           at(answer->json, "probabilities")));

    expect(daemon, 200, "PATCH", "c/subjects/sub-03/visits/bl", .json = "{'excluded':true}");
    const char *exported = expect(daemon, 200, "GET", "c/subjects.csv")->body;
    assert_json(expect(daemon, 201, "POST", "c/subjects", .csv = exported), "unchanged", "24");
    expect(daemon, 201, "POST", "copy/subjects", .csv = exported);
    assert_string_equal(expect(daemon, 200, "GET", "copy/subjects.csv")->body, exported);
    assert_non_null(
        strstr(expect(daemon, 200, "GET", "copy/predictions.csv")->body, "subject_id,"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(a_dry_run_stores_nothing_and_a_mapping_is_remembered),
        daemon_test(faults_come_at_once_and_good_rows_on_request),
        daemon_test(files_that_come_days_apart_make_one_visit),
        daemon_test(folders_are_converted_scored_and_exported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
