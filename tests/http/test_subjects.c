#include "tests/http/fixtures.h"

#define FULL_VISIT                                                                                 \
    "'subject_id':'X','visit':'m12','date':'2020-02-29','diagnosis':'AD','age':74.5,'sex':'F',"    \
    "'education':12.0,'icv':1400000.0,'site':'Lyon','scores':{'mmse':26.0,'moca':21.0},"           \
    "'features':{'mri':{'a':0.41,'b':-3.0},'pet':{'c':1.12}},'sources':{'pet':{'tool':'T',"        \
    "'version':'1','atlas':'AAL','unit':'SUVR','tracer':'FDG','reference':'pons'}}"

#define VISIT_PATH "c/subjects/X/visits/m12"

static void a_visit_comes_back_as_it_was_sent(void **state)
{
    assert_json(expect(*state, 201, "POST", "c/subjects", .json = "{" FULL_VISIT ",'notes':'n'}"),
                "unused", "['notes']");
    expect(*state, 201, "POST", "c/subjects", .json = "{'subject_id':'X'}");
    assert_json(expect(*state, 200, "GET", VISIT_PATH), "", "{" FULL_VISIT ",'excluded':false}");
    struct response *subject = expect(*state, 200, "GET", "c/subjects/X");
    assert_json(subject, "visits/0", "{'subject_id':'X','visit':'bl','excluded':false}");
    assert_json(subject, "visits/1", "{" FULL_VISIT ",'excluded':false}");
    refuse(*state, 404, "unknown_subject", "GET", "c/subjects/Y");
    refuse(*state, 404, "unknown_visit", "GET", "c/subjects/X/visits/m24");
}

static void vectors_keep_their_meaning_as_the_dictionary_grows(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,mri:b,pet:c\nX,1,2\n");
    struct response *second = expect(*state, 201, "POST", "c/subjects",
                                     .csv = "subject_id,pet:d,mri:a,mri:empty,mri:b\nY,3,4,,5\n");
    assert_json(second, "warnings/0/names", "['pet:d','mri:a']");
    assert_json(expect(*state, 200, "GET", "c/subjects/X"), "visits/0/features",
                "{'mri':{'b':1.0},'pet':{'c':2.0}}");
    assert_json(expect(*state, 200, "GET", "c/subjects/Y"), "visits/0/features",
                "{'mri':{'a':4.0,'b':5.0},'pet':{'d':3.0}}");
}

static void posting_again_adds_and_never_overwrites(void **state)
{
    const char *first = "subject_id,age,mri:a,pet:c\nX,70,0.12345678901234567,\n";
    assert_json(expect(*state, 201, "POST", "c/subjects", .csv = first), "created", "1");
    assert_json(expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,mri:a,pet:c\nX,,2\n"),
                "updated", "1");
    struct response *same = expect(*state, 201, "POST", "c/subjects", .csv = first);
    assert_json(same, "unchanged", "1");
    assert_json(same, "job", "null");
    struct response *read = expect(*state, 200, "GET", "c/subjects/X/visits/bl");
    assert_json(read, "features", "{'mri':{'a':0.123456789012346},'pet':{'c':2.0}}");
    assert_json(expect(*state, 201, "POST", "c/subjects", .json = read->body), "unchanged", "1");

    const char *other = "subject_id,age,pet:c\nY,60,1\nX,,3\n";
    struct response *refused =
        refuse(*state, 409, "value_conflict", "POST", "c/subjects", .csv = other);
    assert_json(refused, "row", "3");
    assert_json(refused, "column", "'pet:c'");
    expect(*state, 404, "GET", "c/subjects/Y");
    assert_json(expect(*state, 409, "POST", "c/subjects", .json = "{'subject_id':'X','age':71}"),
                "pointer", "'/age'");
    expect(*state, 201, "POST", "c/subjects?on_conflict=replace", .csv = other);
    read = expect(*state, 200, "GET", "c/subjects/X/visits/bl");
    assert_json(read, "features/pet/c", "3.0");
    assert_json(read, "age", "70.0");
}

static void a_visit_is_the_same_in_either_case(void **state)
{
    refuse(*state, 422, "duplicate_visit", "POST", "c/subjects",
           .csv = "subject_id,visit,mri:a\nA,M12,1\nA,m12,2\n");
    expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,visit,mri:a\nA,M12,1\nA,Ü1,1\n");
    struct response *reply = expect(*state, 201, "POST", "c/subjects",
                                    .csv = "subject_id,visit,pet:b\nA,m12,2\nA,Ü1,2\n");
    assert_json(reply, "created", "0");
    assert_json(reply, "updated", "2");
    struct response *visit =
        expect(*state, 200, "PATCH", "c/subjects/A/visits/m12", .json = "{'age':70}");
    assert_json(visit, "visit", "'M12'");
    assert_json(visit, "features", "{'mri':{'a':1.0},'pet':{'b':2.0}}");
}

static void a_refused_table_stores_nothing(void **state)
{
    struct response *refused =
        expect(*state, 422, "POST", "c/subjects", .csv = "subject_id,mmse\nX,20\nY,31\n");
    assert_json(refused, "row", "3");
    assert_json(refused, "column", "'mmse'");
    expect(*state, 404, "GET", "c");

    expect(*state, 201, "POST", "c/subjects", .csv = "subject_id,mmse\nX,20\n");
    struct response *before = expect(*state, 200, "GET", "c");
    expect(*state, 409, "POST", "c/subjects",
           .csv = "subject_id,diagnosis,mmse,score:moca,csf:tau\nY,AD,20,9,1\nX,NC,21,9,1\n");
    assert_string_equal(expect(*state, 200, "GET", "c")->body, before->body);
}

static void correct_clear_and_delete_a_visit(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .json = "{" FULL_VISIT "}");
    struct response *visit =
        expect(*state, 200, "PATCH", VISIT_PATH, .type = "application/merge-patch+json",
               .json = "{'age':75,'site':null,'mmse':null,'features':{'mri':{'a':null}}}");
    assert_json(visit, "age", "75.0");
    assert_json(visit, "site", NULL);
    assert_json(visit, "scores", "{'moca':21.0}");
    assert_json(visit, "features", "{'mri':{'b':-3.0},'pet':{'c':1.12}}");

    expect(*state, 422, "PATCH", VISIT_PATH, .json = "{'age':60,'scores':{'mmse':31}}");
    refuse(*state, 422, "fixed_field", "PATCH", VISIT_PATH, .json = "{'subject_id':'Y'}");
    refuse(*state, 422, "unknown_field", "PATCH", VISIT_PATH, .json = "{'exclude':true}");
    refuse(*state, 422, "unknown_field", "PATCH", VISIT_PATH,
           .json = "{'features':{'mri':{'bb':null}}}");
    expect(*state, 422, "PATCH", VISIT_PATH, .json = "{'excluded':'yes'}");
    assert_string_equal(expect(*state, 200, "GET", VISIT_PATH)->body, visit->body);

    expect(*state, 204, "DELETE", VISIT_PATH);
    expect(*state, 404, "DELETE", VISIT_PATH);
    expect(*state, 404, "GET", "c/subjects/X");
}

static void an_excluded_visit_is_kept_but_not_fitted(void **state)
{
    fit_small_cohort(*state);
    expect(*state, 200, "PATCH", "c/subjects/P00/visits/bl", .json = "{'excluded':false}");
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/jobs"), "jobs"), 1);
    expect(*state, 200, "PATCH", "c/subjects/P00/visits/bl", .json = "{'excluded':true}");
    assert_json(expect(*state, 201, "POST", "c/subjects", .json = "{'subject_id':'P00','age':70}"),
                "job", "null");
    assert_json(expect(*state, 200, "GET", "c/subjects/P00"), "visits/0/excluded", "true");
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "people", "23");
    expect(*state, 200, "PATCH", "c/subjects/P00/visits/bl", .json = "{'excluded':false}");
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "people", "24");
}

static void list_with_cursors(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .csv = small_table(*state));
    const char *path = "c/subjects?diagnosis=AD&limit=4";
    struct response *page = expect(*state, 200, "GET", path);
    for (int i = 0; i < SMALL_COHORT / 2; i++) {
        if (i > 0 && i % 4 == 0) {
            page = expect(*state, 200, "GET",
                          format(*state, "%s&cursor=%s", path, text_at(page, "next_cursor")));
        }
        assert_string_equal(text_at(page, format(*state, "subjects/%d/subject_id", i % 4)),
                            format(*state, "P%02d", 2 * i + 1));
    }
    assert_json(page, "next_cursor", "null");
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/subjects"), "subjects"), SMALL_COHORT);
}

static void any_id_works_in_a_path(void **state)
{
    const char *longest = format(*state, "%0120d", 1);
    const char *ids[][2] = {{longest, longest},
                            {"a/b", "a%2Fb"},
                            {"a b", "a%20b"},
                            {"a+b", "a+b"},
                            {"a%2Fb", "a%252Fb"},
                            {"Zoë", "Zo%C3%AB"},
                            {"{id}?#", "%7Bid%7D%3F%23"}};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        expect(*state, 201, "POST", "c/subjects",
               .json = format(*state, "{'subject_id':'%s','visit':'%s'}", ids[i][0], ids[i][0]));
        struct response *visit = expect(
            *state, 200, "GET", format(*state, "c/subjects/%s/visits/%s", ids[i][1], ids[i][1]));
        assert_string_equal(text_at(visit, "subject_id"), ids[i][0]);
    }
    const char *cursor = text_at(expect(*state, 200, "GET", "c/subjects?limit=1"), "next_cursor");
    assert_json(expect(*state, 200, "GET", format(*state, "c/subjects?cursor=%s", cursor)),
                "subjects/0/subject_id", "'Zoë'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(a_visit_comes_back_as_it_was_sent),
        daemon_test(vectors_keep_their_meaning_as_the_dictionary_grows),
        daemon_test(posting_again_adds_and_never_overwrites),
        daemon_test(a_visit_is_the_same_in_either_case),
        daemon_test(a_refused_table_stores_nothing),
        daemon_test(correct_clear_and_delete_a_visit),
        daemon_test(an_excluded_visit_is_kept_but_not_fitted),
        daemon_test(list_with_cursors),
        daemon_test(any_id_works_in_a_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
