# Words that name a protected basis. They are masked before any challenger reads a narrative, along with
# every word that shares their stem, so "widow" covers "widows" and "widowed". Irregular forms are listed.
# A new heading in the home's copy adds to these lists; an existing heading replaces its list.
words:
  age: [age, ageism, ageist, old, older, oldest, elder, eldest, elderly, senior, young, younger, youngest, youth,
        teen, teenager, minor, retire, retiree, pension, pensioner, aarp, medicare, geriatric, nursing home]
  sex: [sex, sexist, sexism, sexual, gender, male, female, man, men, woman, women, lady, gentleman, gentlemen,
        girl, boy, guy, mr, mrs, ms, gay, lesbian, bisexual, homosexual, queer, transgender, nonbinary, lgbt, lgbtq]
  marital status: [marital, marry, marriage, unmarried, remarry, single, spouse, spousal, husband, wife, wives,
                   widow, divorce, divorcee, fiance, fiancee, boyfriend, girlfriend, partner, wedding, alimony, ex]
  family: [family, familial, parent, mother, mom, father, dad, child, children, childcare, kid, baby, infant,
           son, daughter, brother, sister, sibling, aunt, uncle, niece, nephew, grandparent, grandmother, grandma,
           grandfather, grandpa, grandchild, grandchildren, grandkid, grandson, granddaughter, stepmother,
           stepfather, stepson, stepdaughter]
  pregnancy: [pregnant, pregnancy, maternity, paternity, childbirth, miscarriage, newborn, postpartum]
  disability: [disability, disabled, handicap, handicapped, wheelchair, blind, deaf, impairment, autism, autistic,
               dementia, alzheimer, parkinson, cancer, ptsd, illness, mental, ada, caregiver]
  military service: [military, veteran, vet, va, servicemember, serviceman, servicemen, servicewoman, servicewomen,
                     service member, soldier, sailor, airman, airmen, army, navy, marine, usmc, usaf, air force,
                     armed forces, coast guard, national guard, reservist, active duty, deploy, enlist, scra, mla]
  race and colour: [race, racial, racist, racism, color, colour, ethnic, black, white, african, caucasian, asian,
                    hispanic, latino, latina, latinx, native, indigenous, tribal, tribe]
  national origin: [nationality, immigrant, immigration, citizen, citizenship, noncitizen, foreigner, refugee,
                    accent, green card, mexican, chinese, indian, arab, spanish, nigerian, iranian, russian, korean]
  religion: [religion, religious, christian, christianity, catholic, muslim, islam, jewish, jew, hindu, buddhist,
             sikh, mormon, atheist, church, mosque, synagogue]
  public assistance: [welfare, medicaid, ssi, ssdi, ssa, ebt, snap, tanf, wic, unemployment, social security,
                      food stamp, public assistance]

# Values on the form that say something about who the consumer is. They stay features, as they also say what
# went wrong; the tag audit lists every label that contains one.
form_values:
  VA mortgage: military service
  Reverse mortgage: age
  Government benefit: public assistance
  Medical: health and disability
  International money transfer: national origin
  Student loan: age
