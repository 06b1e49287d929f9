/* DICOM volumetry reports as bodies, and the crosswalk. */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/http/volumetry.h"

#define ANTERIOR "255549009"
#define TUMOUR CODED("121071", "108369006", "SCT", "")
#define MINIMUM CODED("121401", "255605001", "SCT", "")
#define MINIMUM_VOLUME ITEM("NUM", "118565006", "SCT", MEASURED("1", "mL") CHILDREN(MINIMUM))
#define ON(side) CODED("272741003", side, "SCT", "")
#define VOLUME_ON(side) ITEM("NUM", "118565006", "SCT", MEASURED("2.95", "mL") CHILDREN(ON(side)))
#define PRIVATE_SITE(meaning)                                                                      \
    ITEM("CODE", "363698007", "SCT", ",'0040A168':{'Value':[{" STRING("00080104", meaning) "}]}")  \
    ","
#define LINK(subject) "{'issuer':'WARD','patient_id':'0073','subject_id':'" subject "'}"
#define WHO "{'issuer':'WARD','patient_id':'0073'}"

static struct response *post(struct daemon *daemon, long status, const char *path,
                             const char *patient_id, const char *groups)
{
    return expect(daemon, status, "POST", path, .json = volumetry_of(daemon, patient_id, groups),
                  .type = DICOM_JSON);
}

static const char *subject_of(struct daemon *daemon, const char *identity)
{
    return text_at(expect(daemon, 200, "POST", "c/crosswalk/lookup", .json = identity),
                   "subject_id");
}

static void codes_old_and_new_and_names_give_one_visit(void **state)
{
    struct daemon *daemon = *state;
    const char *groups =
        format(daemon, "%s,%s,%s,%s,%s", SMALL_HIPPOCAMPUS,
               GROUP(CODED("G-C0E3", "T-A3230", "SRT",
                           CHILDREN(CODED("G-C171", "G-A100", "SRT",
                                          ""))) "," ITEM("NUM", "G-D705", "SRT",
                                                         MEASURED("'1.25 '", "cm3"))),
               GROUP(TRACKED("Left-Thalamus-Proper") VOLUME("6500", "mm3") "," VOLUME("0.4", "%")),
               GROUP(TRACKED("ctx-lh-precuneus") SITE("40146001", LEFT) VOLUME("9000", "uL")),
               GROUP(TRACKED("eTIV") VOLUME("1.5", "L")));
    assert_json(post(daemon, 201, "c/subjects", "0073", groups), "unused",
                "['Left-Thalamus-Proper: meaning']");
    struct response *visit =
        expect(daemon, 200, "GET",
               format(daemon, "c/subjects/%s/visits/2024-05-01", subject_of(daemon, WHO)));
    assert_json(visit, "features",
                "{'mri_aseg_volume':{'Hippocampus_L':2950.0,'Amygdala_R':1250.0,"
                "'Thalamus_L':6500.0},'mri_dk_volume':{'Precuneus_L':9000.0}}");
    assert_json(visit, "icv", "1500000.0");
    assert_json(visit, "age", "74.0");
    assert_json(visit, "sex", "'F'");
    assert_json(visit, "sources/mri_dk_volume/unit", "'mm3'");
}

static void each_way_of_writing_a_volume_gives_the_same_feature(void **state)
{
    struct daemon *daemon = *state;
    static const char *const groups[] = {
        GROUP(CODED("121071", HIPPOCAMPUS, "SCT", CHILDREN(ON(LEFT))) "," VOLUME("2.95", "mL")),
        GROUP(TRACKED("Hippocampus") VOLUME_ON(LEFT)),
        GROUP(TRACKED("Hippocampus") PRIVATE_SITE("Left-Hippocampus") VOLUME("2.95", "mL")),
        GROUP(SITE(HIPPOCAMPUS, LEFT) VOLUME("2950.004", "mm3") "," VOLUME("2.95", "mL")),
        GROUP(SITE(HIPPOCAMPUS, LEFT) VOLUME("2.95", "mL") "," VOLUME("12", "{percentile}")),
    };
    post(daemon, 201, "c/subjects", "0073", SMALL_HIPPOCAMPUS);
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        assert_json(post(daemon, 201, "c/subjects", "0073", groups[i]), "unchanged", "1");
    }
}

static void a_label_that_names_the_patient_is_withheld(void **state)
{
    const char *groups = SMALL_HIPPOCAMPUS "," GROUP(
        TRACKED("müller lesion") VOLUME("1", "mL")) "," GROUP(TRACKED("0073/1") VOLUME("1", "mL"));
    assert_json(post(*state, 201, "c/subjects", "0073", groups), "unused",
                "['(withheld): meaning']");
}

static void what_is_not_a_regions_volume_is_not_read_as_one(void **state)
{
    static const char *const groups[] = {
        GROUP(SITE(HIPPOCAMPUS, ANTERIOR) VOLUME("1", "mL")),
        GROUP(TRACKED("Left-Hippocampus")
                  CODED("363698007", HIPPOCAMPUS, "SCT",
                        CHILDREN(CODED("106233006", ANTERIOR, "SCT", ""))) "," VOLUME("1", "mL")),
        GROUP(SITE(HIPPOCAMPUS, LEFT) VOLUME_ON(RIGHT)),
        GROUP(TUMOUR "," SITE(HIPPOCAMPUS, LEFT) VOLUME("1", "mL")),
        GROUP(SITE(HIPPOCAMPUS, LEFT) MINIMUM_VOLUME),
        GROUP(CODED("363698007", HIPPOCAMPUS, "99PRIVATE", "") "," VOLUME("1", "mL")),
        GROUP(SITE(HIPPOCAMPUS, LEFT) VOLUME("0", "mL")),
        GROUP(SITE(HIPPOCAMPUS, LEFT) VOLUME("null", "mL")),
    };
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        assert_json(post(*state, 422, "c/subjects", "1", groups[i]), "code", "'not_volumetry'");
    }
}

static void a_faulty_report_is_refused_at_its_place(void **state)
{
    struct daemon *daemon = *state;
    static const char *const cases[][2] = {
        {GROUP(SITE(HIPPOCAMPUS, LEFT) VOLUME("3", "mL")), "'ambiguous_region'"},
        {GROUP(TRACKED("Left-Amygdala") SITE("4958002", RIGHT) VOLUME("1", "mL")),
         "'ambiguous_region'"},
        {GROUP(TRACKED("Putamen") SITE(HIPPOCAMPUS, RIGHT) VOLUME("1", "mL")),
         "'ambiguous_region'"},
        {GROUP(SITE(HIPPOCAMPUS, RIGHT) VOLUME("3", "mm2")), "'invalid_volume'"},
        {GROUP(SITE(HIPPOCAMPUS, RIGHT) VOLUME("'3,1'", "mL")), "'invalid_volume'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct response *refusal = post(daemon, 422, "c/subjects", "1",
                                        format(daemon, SMALL_HIPPOCAMPUS ",%s", cases[i][0]));
        assert_json(refusal, "code", cases[i][1]);
        assert_non_null(strstr(text_at(refusal, "pointer"), "/0040A730/Value/0/0040A730/Value/1/"));
    }
    assert_json(post(daemon, 422, "c/subjects", "", SMALL_HIPPOCAMPUS), "pointer", "'/00100020'");
    const char *report = volumetry_of(daemon, "1", SMALL_HIPPOCAMPUS);
    refuse(daemon, 422, "not_one_instance", "POST", "c/subjects",
           .json = format(daemon, "[%s,%s]", report, report));
    refuse(daemon, 422, "own_report", "POST", "c/subjects",
           .json = format(daemon, "{" STRING("00080070", "neurodx") ",%s", report + 1));
    const char *nested = SMALL_HIPPOCAMPUS;
    for (int i = 0; i < 8; i++) {
        nested = format(daemon, GROUP("%s"), nested);
    }
    post(daemon, 413, "c/subjects", "1", nested);
    expect(daemon, 404, "GET", "c");
}

static void volumes_go_to_a_named_modality_in_its_unit(void **state)
{
    struct daemon *daemon = *state;
    expect(daemon, 201, "POST", "c/subjects",
           .csv = "subject_id,mri:Lhippo,source:mri,pet:a,source:pet\nA,3.5,unit=mL,1,unit=SUVR\n");
    post(daemon, 201, "c/subjects?modality=mri", "0073", SMALL_HIPPOCAMPUS);
    assert_json(
        expect(daemon, 200, "GET", format(daemon, "c/subjects/%s", subject_of(daemon, WHO))),
        "visits/0/features", "{'mri':{'Lhippo':2.95}}");
    post(daemon, 409, "c/subjects?modality=pet", "0073", SMALL_HIPPOCAMPUS);
    refuse(daemon, 400, "invalid_parameter", "POST", "c/subjects?modality=mri",
           .json = "{'subject_id':'B'}");
}

static void the_options_of_an_import_apply(void **state)
{
    struct daemon *daemon = *state;
    enrol_volumes(daemon);
    struct response *rehearsal = expect(daemon, 200, "POST", "c/predictions?dry_run=true",
                                        .header = "Accept: application/pdf",
                                        .json = volumetry_of(daemon, "0073", SMALL_HIPPOCAMPUS));
    assert_non_null(strstr(text_at(rehearsal, "files/0/columns/0/read_as"), "Hippocampus"));
    assert_json(post(daemon, 200, "c/subjects?dry_run=true", "1", ""), "faults/0/code",
                "'not_volumetry'");
    post(daemon, 201, "c/subjects?subject_id=P01&visit=m12", "", SMALL_HIPPOCAMPUS);
    assert_json(expect(daemon, 200, "GET", "c/subjects/P01/visits/m12"), "date", "'2024-05-01'");
}

static void a_linked_patient_is_recognised_and_erased_whole(void **state)
{
    struct daemon *daemon = *state;
    enrol_volumes(daemon);
    struct response *stranger = post(daemon, 201, "c/predictions", "0073", SMALL_HIPPOCAMPUS);
    assert_json(stranger, "input", "{'features_given':1,'features_used':1,'features_in_model':4}");
    assert_json(stranger, "diagnosis", "'AD'");
    assert_string_equal(text_at(stranger, "subject_id"), subject_of(daemon, WHO));
    assert_string_not_equal(subject_of(daemon, "{'issuer':'WAR','patient_id':'D0073'}"),
                            subject_of(daemon, WHO));

    refuse(daemon, 422, "invalid_header", "POST", "c/crosswalk",
           .csv = "isuer,patient_id,subject_id\nWARD,0073,P03\n");
    refuse(daemon, 422, "unknown_subject", "POST", "c/crosswalk", .json = LINK("P99"));
    expect(daemon, 201, "POST", "c/crosswalk",
           .csv = "Subject ID;PatientID;issuer\r\nP03;0073;WARD");
    refuse(daemon, 409, "already_linked", "POST", "c/crosswalk", .json = "[" LINK("P05") "]");
    refuse(daemon, 409, "already_linked", "POST", "c/crosswalk?on_conflict=replace",
           .json = "[" LINK("P05") "," LINK("P07") "]");
    struct response *known = post(daemon, 201, "c/predictions", "0073", SMALL_HIPPOCAMPUS);
    assert_json(known, "subject_id", "'P03'");
    assert_non_null(strstr(known->body, "subject_enrolled"));
    const char *trail = expect(daemon, 200, "GET", "/v1/audit?subject_id=P03")->body;
    assert_non_null(strstr(trail, text_at(stranger, "id")));
    assert_null(strstr(trail, "\"subject_erased\":true"));

    expect(daemon, 204, "DELETE", "c/subjects/P03");
    assert_json(expect(daemon, 200, "GET", "c/predictions"), "predictions", "[]");
    assert_json(expect(daemon, 200, "POST", "c/crosswalk/lookup", .json = WHO), "known", "false");
    daemon_stop(daemon, SIGTERM);
    assert_int_equal(daemon_sql(daemon, "SELECT count(*) FROM spent_request"), 0);
}

static void a_lost_key_is_never_replaced_in_silence(void **state)
{
    struct daemon *daemon = *state;
    post(daemon, 201, "c/subjects", "0073", SMALL_HIPPOCAMPUS);
    const char *pseudonym = subject_of(daemon, WHO);
    daemon_stop(daemon, SIGTERM);
    daemon_start(daemon, NULL);
    assert_string_equal(subject_of(daemon, WHO), pseudonym);
    const char *key = format(daemon, "%s.key", daemon->database);
    struct stat about;
    assert_int_equal(stat(key, &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
    const char *backup = format(daemon, "%s/backup", daemon->directory);
    neurodx(daemon, 0, "backup", "--db", daemon->database, backup);
    assert_int_equal(unlink(key), 0);
    assert_json(post(daemon, 500, "c/subjects", "0073", SMALL_HIPPOCAMPUS), "code",
                "'missing_key'");
    const char *keyless = format(daemon, "%s/keyless", daemon->directory);
    assert_non_null(
        strstr(neurodx(daemon, 1, "backup", "--db", daemon->database, keyless), ".key"));

    daemon_stop(daemon, SIGTERM);
    write_file(daemon, strrchr(key, '/') + 1, "the 32 bytes of some other key..");
    daemon_start(daemon, NULL);
    assert_non_null(strstr(daemon_output(daemon), "is not this database's key"));
    refuse(daemon, 500, "missing_key", "POST", "c/crosswalk/lookup", .json = WHO);
    assert_int_equal(rename(format(daemon, "%s.key", backup), key), 0);
    assert_string_equal(subject_of(daemon, WHO), pseudonym);
}

static void a_key_that_nothing_depends_on_may_be_lost(void **state)
{
    struct daemon *daemon = *state;
    daemon_stop(daemon, SIGTERM);
    assert_int_equal(unlink(format(daemon, "%s.key", daemon->database)), 0);
    daemon_start(daemon, NULL);
    post(daemon, 201, "c/subjects", "0073", SMALL_HIPPOCAMPUS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(codes_old_and_new_and_names_give_one_visit),
        daemon_test(each_way_of_writing_a_volume_gives_the_same_feature),
        daemon_test(a_label_that_names_the_patient_is_withheld),
        daemon_test(what_is_not_a_regions_volume_is_not_read_as_one),
        daemon_test(a_faulty_report_is_refused_at_its_place),
        daemon_test(volumes_go_to_a_named_modality_in_its_unit),
        daemon_test(the_options_of_an_import_apply),
        daemon_test(a_linked_patient_is_recognised_and_erased_whole),
        sqlite_test(a_lost_key_is_never_replaced_in_silence),
        sqlite_test(a_key_that_nothing_depends_on_may_be_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
