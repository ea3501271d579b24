//! AVX-512: the instructions that it adds, and the older ones that it gives an EVEX form.
//!
//! A row for 256 bits serves 512 bits too. Every EVEX form may take a mask, which is not among a row's operands.

use super::Op;
use crate::x86_64::instruction_set::Extension;

/// Hands the groups that it is given, and then those of AVX-512, to `instructions!`.
macro_rules! instructions_with_avx512 {
    ($($older:tt)*) => { instructions! {
        $($older)*
        Write, Keep, Plain in Avx512f {
            Pabsq "pabsq" whole(w1(0x66, 0x0f381f));
            Rcp14ps "rcp14ps" whole(w0(0x66, 0x0f384c));
            Rcp14pd "rcp14pd" whole(w1(0x66, 0x0f384c));
            Rsqrt14ps "rsqrt14ps" whole(w0(0x66, 0x0f384e));
            Rsqrt14pd "rsqrt14pd" whole(w1(0x66, 0x0f384e));
            Getexpps "getexpps" whole(w0(0x66, 0x0f3842));
            Getexppd "getexppd" whole(w1(0x66, 0x0f3842));
            Cvtudq2ps "cvtudq2ps" whole(w0(0xf2, 0x0f7a));
            Cvtps2udq "cvtps2udq" whole(w0(0, 0x0f79));
            Cvttps2udq "cvttps2udq" whole(w0(0, 0x0f78));
            Rndscaleps "rndscaleps" whole_with_byte(w0(0x66, 0x0f3a08));
            Rndscalepd "rndscalepd" whole_with_byte(w1(0x66, 0x0f3a09));
            Getmantps "getmantps" whole_with_byte(w0(0x66, 0x0f3a26));
            Getmantpd "getmantpd" whole_with_byte(w1(0x66, 0x0f3a26));
            Cvtudq2pd "cvtudq2pd" [w0(0xf3, 0x0f7a).row(X | Y, &[V, part(1)])];
            Cvtpd2udq "cvtpd2udq" [w1(0, 0x0f79).row(X | Y, &[HALF, V_ONLY])];
            Cvttpd2udq "cvttpd2udq" [w1(0, 0x0f78).row(X | Y, &[HALF, V_ONLY])];
            Pmovdw "pmovdw" truncating(w0(0xf3, 0x0f3833), 1);
            Pmovqd "pmovqd" truncating(w0(0xf3, 0x0f3835), 1);
            Pmovsdw "pmovsdw" truncating(w0(0xf3, 0x0f3823), 1);
            Pmovsqd "pmovsqd" truncating(w0(0xf3, 0x0f3825), 1);
            Pmovusdw "pmovusdw" truncating(w0(0xf3, 0x0f3813), 1);
            Pmovusqd "pmovusqd" truncating(w0(0xf3, 0x0f3815), 1);
            Pmovdb "pmovdb" truncating(w0(0xf3, 0x0f3831), 2);
            Pmovqw "pmovqw" truncating(w0(0xf3, 0x0f3834), 2);
            Pmovsdb "pmovsdb" truncating(w0(0xf3, 0x0f3821), 2);
            Pmovsqw "pmovsqw" truncating(w0(0xf3, 0x0f3824), 2);
            Pmovusdb "pmovusdb" truncating(w0(0xf3, 0x0f3811), 2);
            Pmovusqw "pmovusqw" truncating(w0(0xf3, 0x0f3814), 2);
            Pmovqb "pmovqb" truncating(w0(0xf3, 0x0f3832), 3);
            Pmovsqb "pmovsqb" truncating(w0(0xf3, 0x0f3822), 3);
            Pmovusqb "pmovusqb" truncating(w0(0xf3, 0x0f3812), 3);
            Pcompressd "pcompressd" compressing(w0(0x66, 0x0f388b), 4);
            Pcompressq "pcompressq" compressing(w1(0x66, 0x0f388b), 8);
            Pexpandd "pexpandd" expanding(w0(0x66, 0x0f3889), 4);
            Pexpandq "pexpandq" expanding(w1(0x66, 0x0f3889), 8);
            Movdqu32 "movdqu32" masked_move(w0(0xf3, 0x0f6f));
            Movdqu64 "movdqu64" masked_move(w1(0xf3, 0x0f6f));
            Extracti32x4 "extracti32x4" [w0(0x66, 0x0f3a39).row(Y, &[xm(16), V, IMM8])];
            Extracti64x4 "extracti64x4" [w1(0x66, 0x0f3a3b).row(Z, &[part(1), V, IMM8])];
            Cvtss2usi "cvtss2usi" [w0(0xf3, 0x0f79).row(L | Q, &[R, xm(4)]).wide(Wide::IfQuad)];
            Cvtsd2usi "cvtsd2usi" [w0(0xf2, 0x0f79).row(L | Q, &[R, xm(8)]).wide(Wide::IfQuad)];
            Cvttss2usi "cvttss2usi" [w0(0xf3, 0x0f78).row(L | Q, &[R, xm(4)]).wide(Wide::IfQuad)];
            Cvttsd2usi "cvttsd2usi" [w0(0xf2, 0x0f78).row(L | Q, &[R, xm(8)]).wide(Wide::IfQuad)];
            PgatherddMasked "pgatherdd" gathering(w0(0x66, 0x0f3890), 0, 0);
            PgatherdqMasked "pgatherdq" gathering(w1(0x66, 0x0f3890), 0, 1);
            PgatherqdMasked "pgatherqd" gathering(w0(0x66, 0x0f3891), 1, 0);
            PgatherqqMasked "pgatherqq" gathering(w1(0x66, 0x0f3891), 0, 0);
            Pscatterdd "pscatterdd" scattering(w0(0x66, 0x0f38a0), 0, 0);
            Pscatterdq "pscatterdq" scattering(w1(0x66, 0x0f38a0), 0, 1);
            Pscatterqd "pscatterqd" scattering(w0(0x66, 0x0f38a1), 1, 0);
            Pscatterqq "pscatterqq" scattering(w1(0x66, 0x0f38a1), 0, 0);
        }
        Modify, Keep, Plain in Avx512f {
            Pandd "pandd" whole(w0(0x66, 0x0fdb));
            Pandq "pandq" whole(w1(0x66, 0x0fdb));
            Pandnd "pandnd" whole(w0(0x66, 0x0fdf));
            Pandnq "pandnq" whole(w1(0x66, 0x0fdf));
            Pord "pord" whole(w0(0x66, 0x0feb));
            Porq "porq" whole(w1(0x66, 0x0feb));
            Pxord "pxord" whole(w0(0x66, 0x0fef));
            Pxorq "pxorq" whole(w1(0x66, 0x0fef));
            Pminsq "pminsq" whole(w1(0x66, 0x0f3839));
            Pminuq "pminuq" whole(w1(0x66, 0x0f383b));
            Pmaxsq "pmaxsq" whole(w1(0x66, 0x0f383d));
            Pmaxuq "pmaxuq" whole(w1(0x66, 0x0f383f));
            Psravq "psravq" whole(w1(0x66, 0x0f3846));
            Prolvd "prolvd" whole(w0(0x66, 0x0f3815));
            Prolvq "prolvq" whole(w1(0x66, 0x0f3815));
            Prorvd "prorvd" whole(w0(0x66, 0x0f3814));
            Prorvq "prorvq" whole(w1(0x66, 0x0f3814));
            Scalefps "scalefps" whole(w0(0x66, 0x0f382c));
            Scalefpd "scalefpd" whole(w1(0x66, 0x0f382c));
            Alignd "alignd" whole_with_byte(w0(0x66, 0x0f3a03));
            Alignq "alignq" whole_with_byte(w1(0x66, 0x0f3a03));
            PermqByVector "permq" [w1(0x66, 0x0f3836).row(Y, &[V, VM])];
            PermpdByVector "permpd" [w1(0x66, 0x0f3816).row(Y, &[V, VM])];
            Shufi32x4 "shufi32x4" [w0(0x66, 0x0f3a43).row(Y, &[V, VM, IMM8])];
            Shufi64x2 "shufi64x2" [w1(0x66, 0x0f3a43).row(Y, &[V, VM, IMM8])];
            Shuff32x4 "shuff32x4" [w0(0x66, 0x0f3a23).row(Y, &[V, VM, IMM8])];
            Shuff64x2 "shuff64x2" [w1(0x66, 0x0f3a23).row(Y, &[V, VM, IMM8])];
            Permt2d "permt2d" ternary(w0(0x66, 0x0f387e));
            Permt2q "permt2q" ternary(w1(0x66, 0x0f387e));
            Permt2ps "permt2ps" ternary(w0(0x66, 0x0f387f));
            Permt2pd "permt2pd" ternary(w1(0x66, 0x0f387f));
            Permi2d "permi2d" ternary(w0(0x66, 0x0f3876));
            Permi2q "permi2q" ternary(w1(0x66, 0x0f3876));
            Permi2ps "permi2ps" ternary(w0(0x66, 0x0f3877));
            Permi2pd "permi2pd" ternary(w1(0x66, 0x0f3877));
            Pternlogd "pternlogd" [ternary(w0(0x66, 0x0f3a25))[0].with_byte()];
            Pternlogq "pternlogq" [ternary(w1(0x66, 0x0f3a25))[0].with_byte()];
            Fixupimmps "fixupimmps" [ternary(w0(0x66, 0x0f3a54))[0].with_byte()];
            Fixupimmpd "fixupimmpd" [ternary(w1(0x66, 0x0f3a54))[0].with_byte()];
            Rcp14ss "rcp14ss" [w0(0x66, 0x0f384d).row(X, &[V, xm(4)])];
            Rcp14sd "rcp14sd" [w1(0x66, 0x0f384d).row(X, &[V, xm(8)])];
            Rsqrt14ss "rsqrt14ss" [w0(0x66, 0x0f384f).row(X, &[V, xm(4)])];
            Rsqrt14sd "rsqrt14sd" [w1(0x66, 0x0f384f).row(X, &[V, xm(8)])];
            Getexpss "getexpss" [w0(0x66, 0x0f3843).row(X, &[V, xm(4)])];
            Getexpsd "getexpsd" [w1(0x66, 0x0f3843).row(X, &[V, xm(8)])];
            Scalefss "scalefss" [w0(0x66, 0x0f382d).row(X, &[V, xm(4)])];
            Scalefsd "scalefsd" [w1(0x66, 0x0f382d).row(X, &[V, xm(8)])];
            Rndscaless "rndscaless" [w0(0x66, 0x0f3a0a).row(X, &[V, xm(4), IMM8])];
            Rndscalesd "rndscalesd" [w1(0x66, 0x0f3a0b).row(X, &[V, xm(8), IMM8])];
            Getmantss "getmantss" [w0(0x66, 0x0f3a27).row(X, &[V, xm(4), IMM8])];
            Getmantsd "getmantsd" [w1(0x66, 0x0f3a27).row(X, &[V, xm(8), IMM8])];
            Fixupimmss "fixupimmss" [w0(0x66, 0x0f3a55).row(X, &[V, V_VVVV, xm(4)]).with_byte()];
            Fixupimmsd "fixupimmsd" [w1(0x66, 0x0f3a55).row(X, &[V, V_VVVV, xm(8)]).with_byte()];
            Ptestmd "ptestmd" [w0(0x66, 0x0f3827).row(X | Y, &[K, VM])];
            Ptestmq "ptestmq" [w1(0x66, 0x0f3827).row(X | Y, &[K, VM])];
            Ptestnmd "ptestnmd" [w0(0xf3, 0x0f3827).row(X | Y, &[K, VM])];
            Ptestnmq "ptestnmq" [w1(0xf3, 0x0f3827).row(X | Y, &[K, VM])];
            Pcmpd "pcmpd" compare(w0(0x66, 0x0f3a1f));
            Pcmpq "pcmpq" compare(w1(0x66, 0x0f3a1f));
            Pcmpud "pcmpud" compare(w0(0x66, 0x0f3a1e));
            Pcmpuq "pcmpuq" compare(w1(0x66, 0x0f3a1e));
            CmppsToMask "cmpps" compare(w0(0, 0x0fc2));
            CmppdToMask "cmppd" compare(w1(0x66, 0x0fc2));
            CmpssToMask "cmpss" [w0(0xf3, 0x0fc2).row(X, &[K, xm(4), IMM8])];
            CmpsdToMask "cmpsd" [w1(0xf2, 0x0fc2).row(X, &[K, xm(8), IMM8])];
            Prold "prold" [w0(0x66, 0x0f72).row(X | Y, &[V_ONLY, IMM8]).digit(1)];
            Prolq "prolq" [w1(0x66, 0x0f72).row(X | Y, &[V_ONLY, IMM8]).digit(1)];
            Prord "prord" [w0(0x66, 0x0f72).row(X | Y, &[V_ONLY, IMM8]).digit(0)];
            Prorq "prorq" [w1(0x66, 0x0f72).row(X | Y, &[V_ONLY, IMM8]).digit(0)];
            Inserti64x4 "inserti64x4" [w1(0x66, 0x0f3a3a).row(Z, &[V, part(1), IMM8])];
            Psraq "psraq" [w1(0x66, 0x0f72).row(X | Y, &[V_ONLY, IMM8]).digit(4), w1(0x66, 0x0fe2).row(X | Y, &[V, xm(16)])];
        }
        Write, Keep, Plain in Avx512bw {
            Pmovb2m "pmovb2m" [w0(0xf3, 0x0f3829).row(X | Y, &[K, V_ONLY])];
            Pmovw2m "pmovw2m" [w1(0xf3, 0x0f3829).row(X | Y, &[K, V_ONLY])];
            Pmovm2b "pmovm2b" [w0(0xf3, 0x0f3828).row(X | Y, &[V, K_ONLY])];
            Pmovm2w "pmovm2w" [w1(0xf3, 0x0f3828).row(X | Y, &[V, K_ONLY])];
            Pmovwb "pmovwb" truncating(w0(0xf3, 0x0f3830), 1);
            Pmovswb "pmovswb" truncating(w0(0xf3, 0x0f3820), 1);
            Pmovuswb "pmovuswb" truncating(w0(0xf3, 0x0f3810), 1);
            Movdqu8 "movdqu8" masked_move(w0(0xf2, 0x0f6f));
            Movdqu16 "movdqu16" masked_move(w1(0xf2, 0x0f6f));
        }
        Modify, Keep, Plain in Avx512bw {
            Psllvw "psllvw" whole(w1(0x66, 0x0f3812));
            Psrlvw "psrlvw" whole(w1(0x66, 0x0f3810));
            Psravw "psravw" whole(w1(0x66, 0x0f3811));
            Permw "permw" whole(w1(0x66, 0x0f388d));
            Dbpsadbw "dbpsadbw" whole_with_byte(w0(0x66, 0x0f3a42));
            Permt2w "permt2w" ternary(w1(0x66, 0x0f387d));
            Permi2w "permi2w" ternary(w1(0x66, 0x0f3875));
            Ptestmb "ptestmb" [w0(0x66, 0x0f3826).row(X | Y, &[K, VM])];
            Ptestmw "ptestmw" [w1(0x66, 0x0f3826).row(X | Y, &[K, VM])];
            Ptestnmb "ptestnmb" [w0(0xf3, 0x0f3826).row(X | Y, &[K, VM])];
            Ptestnmw "ptestnmw" [w1(0xf3, 0x0f3826).row(X | Y, &[K, VM])];
            Pcmpb "pcmpb" compare(w0(0x66, 0x0f3a3f));
            Pcmpw "pcmpw" compare(w1(0x66, 0x0f3a3f));
            Pcmpub "pcmpub" compare(w0(0x66, 0x0f3a3e));
            Pcmpuw "pcmpuw" compare(w1(0x66, 0x0f3a3e));
        }
        Write, Keep, Plain in Avx512dq {
            Extracti64x2 "extracti64x2" [w1(0x66, 0x0f3a39).row(Y, &[xm(16), V, IMM8])];
            Extracti32x8 "extracti32x8" [w0(0x66, 0x0f3a3b).row(Z, &[part(1), V, IMM8])];
            Cvtqq2pd "cvtqq2pd" whole(w1(0xf3, 0x0fe6));
            Cvtuqq2pd "cvtuqq2pd" whole(w1(0xf3, 0x0f7a));
            Cvtpd2qq "cvtpd2qq" whole(w1(0x66, 0x0f7b));
            Cvtpd2uqq "cvtpd2uqq" whole(w1(0x66, 0x0f79));
            Cvttpd2qq "cvttpd2qq" whole(w1(0x66, 0x0f7a));
            Cvttpd2uqq "cvttpd2uqq" whole(w1(0x66, 0x0f78));
            Reduceps "reduceps" whole_with_byte(w0(0x66, 0x0f3a56));
            Reducepd "reducepd" whole_with_byte(w1(0x66, 0x0f3a56));
            Fpclassss "fpclassss" [w0(0x66, 0x0f3a67).row(X, &[K, V_ONLY, IMM8])];
            Fpclasssd "fpclasssd" [w1(0x66, 0x0f3a67).row(X, &[K, V_ONLY, IMM8])];
            Pmovd2m "pmovd2m" [w0(0xf3, 0x0f3839).row(X | Y, &[K, V_ONLY])];
            Pmovq2m "pmovq2m" [w1(0xf3, 0x0f3839).row(X | Y, &[K, V_ONLY])];
            Pmovm2d "pmovm2d" [w0(0xf3, 0x0f3838).row(X | Y, &[V, K_ONLY])];
            Pmovm2q "pmovm2q" [w1(0xf3, 0x0f3838).row(X | Y, &[V, K_ONLY])];
            Cvtps2qq "cvtps2qq" [w0(0x66, 0x0f7b).row(X | Y, &[V, part(1)])];
            Cvtps2uqq "cvtps2uqq" [w0(0x66, 0x0f79).row(X | Y, &[V, part(1)])];
            Cvttps2qq "cvttps2qq" [w0(0x66, 0x0f7a).row(X | Y, &[V, part(1)])];
            Cvttps2uqq "cvttps2uqq" [w0(0x66, 0x0f78).row(X | Y, &[V, part(1)])];
            Cvtqq2ps "cvtqq2ps" [w1(0, 0x0f5b).row(X | Y, &[HALF, V_ONLY])];
            Cvtuqq2ps "cvtuqq2ps" [w1(0xf2, 0x0f7a).row(X | Y, &[HALF, V_ONLY])];
            Fpclassps "fpclassps" [w0(0x66, 0x0f3a66).row(X | Y, &[K, V_ONLY, IMM8])];
            Fpclasspd "fpclasspd" [w1(0x66, 0x0f3a66).row(X | Y, &[K, V_ONLY, IMM8])];
        }
        Modify, Keep, Plain in Avx512dq {
            Pmullq "pmullq" whole(w1(0x66, 0x0f3840));
            Rangeps "rangeps" whole_with_byte(w0(0x66, 0x0f3a50));
            Rangepd "rangepd" whole_with_byte(w1(0x66, 0x0f3a50));
            Reducess "reducess" [w0(0x66, 0x0f3a57).row(X, &[V, xm(4), IMM8])];
            Reducesd "reducesd" [w1(0x66, 0x0f3a57).row(X, &[V, xm(8), IMM8])];
            Rangess "rangess" [w0(0x66, 0x0f3a51).row(X, &[V, xm(4), IMM8])];
            Rangesd "rangesd" [w1(0x66, 0x0f3a51).row(X, &[V, xm(8), IMM8])];
        }
        Write, Keep, Plain in Avx512cd {
            Plzcntd "plzcntd" whole(w0(0x66, 0x0f3844));
            Plzcntq "plzcntq" whole(w1(0x66, 0x0f3844));
            Pconflictd "pconflictd" whole(w0(0x66, 0x0f38c4));
            Pconflictq "pconflictq" whole(w1(0x66, 0x0f38c4));
            Pbroadcastmb2q "pbroadcastmb2q" [w1(0xf3, 0x0f382a).row(X | Y, &[V, K_ONLY])];
            Pbroadcastmw2d "pbroadcastmw2d" [w0(0xf3, 0x0f383a).row(X | Y, &[V, K_ONLY])];
        }
        Modify, Keep, Plain in Avx512vbmi {
            Permb "permb" whole(w0(0x66, 0x0f388d));
            Pmultishiftqb "pmultishiftqb" whole(w1(0x66, 0x0f3883));
            Permt2b "permt2b" ternary(w0(0x66, 0x0f387d));
            Permi2b "permi2b" ternary(w0(0x66, 0x0f3875));
        }
        Write, Keep, Plain in Avx512vbmi2 {
            Pcompressb "pcompressb" compressing(w0(0x66, 0x0f3863), 1);
            Pcompressw "pcompressw" compressing(w1(0x66, 0x0f3863), 2);
            Pexpandb "pexpandb" expanding(w0(0x66, 0x0f3862), 1);
            Pexpandw "pexpandw" expanding(w1(0x66, 0x0f3862), 2);
        }
        Modify, Keep, Plain in Avx512vbmi2 {
            Pshldw "pshldw" whole_with_byte(w1(0x66, 0x0f3a70));
            Pshldd "pshldd" whole_with_byte(w0(0x66, 0x0f3a71));
            Pshldq "pshldq" whole_with_byte(w1(0x66, 0x0f3a71));
            Pshrdw "pshrdw" whole_with_byte(w1(0x66, 0x0f3a72));
            Pshrdd "pshrdd" whole_with_byte(w0(0x66, 0x0f3a73));
            Pshrdq "pshrdq" whole_with_byte(w1(0x66, 0x0f3a73));
            Pshldvw "pshldvw" ternary(w1(0x66, 0x0f3870));
            Pshldvd "pshldvd" ternary(w0(0x66, 0x0f3871));
            Pshldvq "pshldvq" ternary(w1(0x66, 0x0f3871));
            Pshrdvw "pshrdvw" ternary(w1(0x66, 0x0f3872));
            Pshrdvd "pshrdvd" ternary(w0(0x66, 0x0f3873));
            Pshrdvq "pshrdvq" ternary(w1(0x66, 0x0f3873));
        }
        Modify, Keep, Plain in Avx512vnni {
            Pdpbusd "pdpbusd" ternary(w0(0x66, 0x0f3850));
            Pdpbusds "pdpbusds" ternary(w0(0x66, 0x0f3851));
            Pdpwssd "pdpwssd" ternary(w0(0x66, 0x0f3852));
            Pdpwssds "pdpwssds" ternary(w0(0x66, 0x0f3853));
        }
        Modify, Keep, Plain in Avx512ifma {
            Pmadd52luq "pmadd52luq" ternary(w1(0x66, 0x0f38b4));
            Pmadd52huq "pmadd52huq" ternary(w1(0x66, 0x0f38b5));
        }
        Write, Keep, Plain in Avx512bitalg {
            Popcntb "popcntb" whole(w0(0x66, 0x0f3854));
            Popcntw "popcntw" whole(w1(0x66, 0x0f3854));
        }
        Modify, Keep, Plain in Avx512bitalg {
            Pshufbitqmb "pshufbitqmb" [w0(0x66, 0x0f388f).row(X | Y, &[K, VM])];
        }
        Write, Keep, Plain in Avx512vpopcntdq {
            Popcntd "popcntd" whole(w0(0x66, 0x0f3855));
            Popcntq "popcntq" whole(w1(0x66, 0x0f3855));
        }
        Modify, Keep, Sized in Avx512f {
            Cvtusi2ss "cvtusi2ss" [w0(0xf3, 0x0f7b).row(L | Q, &[V, RM]).wide(Wide::IfQuad)];
            Cvtusi2sd "cvtusi2sd" [w0(0xf2, 0x0f7b).row(L | Q, &[V, RM]).wide(Wide::IfQuad)];
        }

        // The instructions on mask registers, which have a VEX prefix.
        Write, Keep, Plain in Avx512f {
            Kmovw "kmovw" mask_transfer(w0(0, 0x0f90));
            WordToMask "kmovw" [w0(0, 0x0f92).on_masks(&[K, only(Size::L)])];
            MaskToWord "kmovw" [w0(0, 0x0f93).on_masks(&[R32, K_ONLY])];
            Kandw "kandw" mask_logic(w0(0, 0x0f41));
            Korw "korw" mask_logic(w0(0, 0x0f45));
            Kxorw "kxorw" mask_logic(w0(0, 0x0f47));
        }
        Write, Keep, Plain in Avx512bw {
            Kmovq "kmovq" mask_transfer(w1(0, 0x0f90));
            QuadToMask "kmovq" [w1(0xf2, 0x0f92).on_masks(&[K, only(Size::Q)])];
            MaskToQuad "kmovq" [w1(0xf2, 0x0f93).on_masks(&[Form::Value(Place::Reg, Width::General(Size::Q)), K_ONLY])];
            Kandq "kandq" mask_logic(w1(0, 0x0f41));
            Korq "korq" mask_logic(w1(0, 0x0f45));
            Kxorq "kxorq" mask_logic(w1(0, 0x0f47));
        }
    } };
}

pub(super) use instructions_with_avx512;

/// The EVEX form of an operation.
#[derive(Clone, Copy)]
pub struct Evex {
    pub extension: Extension,
    /// Whether it sets the W bit even though its row does not, as those on lanes of 64 bits do.
    pub is_wide: bool,
}

#[rustfmt::skip]
impl Op {
    /// The EVEX form of an instruction that is older than AVX-512.
    pub(super) fn promoted(self) -> Option<Evex> {
        use Op::*;
        let (extension, is_wide) = match self {
            Movaps | Movups | Movss | Movd | Movntdq | Movntps | MergeSingle | Movhlps | Movlhps | Movshdup | Movsldup
            | Addps | Subps | Mulps | Divps | Minps | Maxps | Sqrtps | Addss | Subss | Mulss | Divss | Minss | Maxss
            | Sqrtss | Ucomiss | Comiss | Cvtdq2ps | Cvtps2dq | Cvttps2dq | Cvtdq2pd | Cvtps2pd | Cvtss2sd | Cvtph2ps
            | Cvtps2ph | Cvtss2si | Cvttss2si | Cvtsd2si | Cvttsd2si | Cvtsi2ss | Cvtsi2sd | Shufps | Unpcklps
            | Unpckhps | Permilps | Permps | Broadcastss | Pshufd | Punpckldq | Punpckhdq | Permd | Pbroadcastd | Paddd
            | Psubd | Pmulld | Pabsd | Pminsd | Pminud | Pmaxsd | Pmaxud | Pslld | Psrld | Psrad | Psllvd | Psrlvd
            | Psravd | Pmovsxbd | Pmovsxbq | Pmovsxwd | Pmovsxwq | Pmovsxdq | Pmovzxbd | Pmovzxbq | Pmovzxwd | Pmovzxwq
            | Pmovzxdq => (Extension::Avx512f, false),
            Movapd | Movupd | Movsd | Movq | Movntpd | MergeDouble | Movddup | Addpd | Subpd | Mulpd | Divpd | Minpd
            | Maxpd | Sqrtpd | Addsd | Subsd | Mulsd | Divsd | Minsd | Maxsd | Sqrtsd | Ucomisd | Comisd | Cvtpd2ps
            | Cvtpd2dq | Cvttpd2dq | Cvtsd2ss | Shufpd | Unpcklpd | Unpckhpd | Permilpd | Permpd | Broadcastsd
            | Punpcklqdq | Punpckhqdq | Permq | Pbroadcastq | Paddq | Psubq | Pmuludq | Pmuldq | Psllq | Psrlq | Psllvq
            | Psrlvq => (Extension::Avx512f, true),
            Paddb | Paddw | Psubb | Psubw | Paddsb | Paddsw | Paddusb | Paddusw | Psubsb | Psubsw | Psubusb | Psubusw
            | Pmullw | Pmulhw | Pmulhuw | Pmulhrsw | Pmaddwd | Pmaddubsw | Psadbw | Pavgb | Pavgw | Pabsb | Pabsw
            | Pminsb | Pminsw | Pminub | Pminuw | Pmaxsb | Pmaxsw | Pmaxub | Pmaxuw | Psllw | Psrlw | Psraw | Pslldq
            | Psrldq | Pshufb | Pshuflw | Pshufhw | Palignr | Punpcklbw | Punpcklwd | Punpckhbw | Punpckhwd | Packsswb
            | Packssdw | Packuswb | Packusdw | Pmovsxbw | Pmovzxbw | Pbroadcastb | Pbroadcastw
                => (Extension::Avx512bw, false),
            Andps | Andnps | Orps | Xorps => (Extension::Avx512dq, false),
            Andpd | Andnpd | Orpd | Xorpd => (Extension::Avx512dq, true),
            Aesenc | Aesenclast | Aesdec | Aesdeclast => (Extension::Vaes, false),
            Pclmulqdq => (Extension::Vpclmulqdq, false),
            _ => match self.extension()? {
                Extension::Fma => (Extension::Avx512f, false),
                Extension::Gfni => (Extension::Gfni, false),
                _ => return None,
            },
        };
        Some(Evex { extension, is_wide })
    }

    /// The operation that does the same without a mask, and has an EVEX form in AVX-512F.
    pub fn with_evex(self) -> Op {
        match self {
            Op::Pand | Op::Andps => Op::Pandd,
            Op::Pandn | Op::Andnps => Op::Pandnd,
            Op::Por | Op::Orps => Op::Pord,
            Op::Pxor | Op::Xorps => Op::Pxord,
            _ => self,
        }
    }
}
