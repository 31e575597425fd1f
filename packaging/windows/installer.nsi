; Given by the build: VERSION, FOLDER (what to install), KILOBYTES, REMOVALS (a line for each file) and OUT.
; Switches: /S (silent), /AllUsers or /CurrentUser, and last of all /D=folder.

Target amd64-unicode
Name "regdesk"
OutFile "${OUT}"
SetCompressor zlib
; Otherwise a silent installation that fills the disk would skip files and report success.
AllowSkipFiles off
ManifestDPIAware true
BrandingText "regdesk ${VERSION}"
; An administrator is asked to allow it. Anyone else is not, and installs for themselves.
RequestExecutionLevel highest

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include nsDialogs.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\regdesk"
!define CLASSES "Software\Classes"
!define REFUSED 2

Var IsAdministrator
Var Scope
Var ChosenFolder
Var AllUsersButton

!define MUI_ICON "regdesk.ico"
!define MUI_UNICON "regdesk.ico"
Page custom AskScope TakeScope
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse message
    MessageBox MB_OK|MB_ICONSTOP "${message}" /SD IDOK
    SetErrorLevel ${REFUSED}
    Quit
!macroend

!macro ReadRights
    UserInfo::GetAccountType
    Pop $0
    ${IfThen} $0 == "Admin" ${|} StrCpy $IsAdministrator 1 ${|}
!macroend

; Windows lets nobody write to a library that a running program has loaded.
!macro RefuseIfOpen folder
    ${If} ${FileExists} "${folder}\runtime\python312.dll"
        ClearErrors
        FileOpen $0 "${folder}\runtime\python312.dll" a
        ${If} ${Errors}
            !insertmacro Refuse "regdesk is open, or you may not change its folder. Close it and try again."
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

!macro RefreshIcons
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
    StrCpy $ChosenFolder $INSTDIR
    !insertmacro ReadRights
    StrCpy $Scope CurrentUser
    ${IfThen} $IsAdministrator == 1 ${|} StrCpy $Scope AllUsers ${|}
    ${GetParameters} $1
    ClearErrors
    ${GetOptions} $1 /CurrentUser $0
    ${IfNot} ${Errors}
        StrCpy $Scope CurrentUser
    ${EndIf}
    ClearErrors
    ${GetOptions} $1 /AllUsers $0
    ${IfNot} ${Errors}
    ${AndIf} $IsAdministrator != 1
        !insertmacro Refuse "Only an administrator can install regdesk for all users."
    ${EndIf}
    Call UseScope
FunctionEnd

Function UseScope
    ${If} $Scope == AllUsers
        SetShellVarContext all
        StrCpy $INSTDIR "$PROGRAMFILES64\regdesk"
    ${Else}
        SetShellVarContext current
        StrCpy $INSTDIR "$LOCALAPPDATA\Programs\regdesk"
    ${EndIf}
    ReadRegStr $0 SHCTX "${ENTRY}" InstallLocation
    ${IfThen} $0 != "" ${|} StrCpy $INSTDIR $0 ${|}
    ${IfThen} $ChosenFolder != "" ${|} StrCpy $INSTDIR $ChosenFolder ${|}
FunctionEnd

Function AskScope
    !insertmacro MUI_HEADER_TEXT "Install regdesk ${VERSION}" "Regression by pointing, with R's output."
    nsDialogs::Create 1018
    Pop $0
    ${NSD_CreateLabel} 0 0 100% 12u "Who will use regdesk on this computer?"
    Pop $0
    ${NSD_CreateRadioButton} 10u 20u 90% 12u "Only &me"
    Pop $1
    ${NSD_CreateRadioButton} 10u 36u 90% 12u "&All users (needs an administrator)"
    Pop $AllUsersButton
    ${IfThen} $IsAdministrator != 1 ${|} EnableWindow $AllUsersButton 0 ${|}
    ${IfThen} $Scope == AllUsers ${|} StrCpy $1 $AllUsersButton ${|}
    ${NSD_Check} $1
    nsDialogs::Show
FunctionEnd

Function TakeScope
    ${NSD_GetState} $AllUsersButton $0
    StrCpy $Scope CurrentUser
    ${IfThen} $0 == ${BST_CHECKED} ${|} StrCpy $Scope AllUsers ${|}
    Call UseScope
FunctionEnd

; The old version removes its own files, so that none is left to be mixed up with the new ones.
Function RemoveOldVersion
    ReadRegStr $1 SHCTX "${ENTRY}" InstallLocation
    ${If} $1 != ""
    ${AndIf} ${FileExists} "$1\uninstall.exe"
        !insertmacro RefuseIfOpen $1
        DetailPrint "Removing the version that was installed"
        ExecWait '"$1\uninstall.exe" /S _?=$1'
        Delete "$1\uninstall.exe"
        RMDir $1
    ${EndIf}
FunctionEnd

Section
    ClearErrors
    CreateDirectory $INSTDIR
    GetTempFileName $0 $INSTDIR
    ${If} ${Errors}
        !insertmacro Refuse "You may not write to $INSTDIR. Choose another folder."
    ${EndIf}
    Delete $0
    !insertmacro RefuseIfOpen $INSTDIR
    Call RemoveOldVersion
    SetOutPath $INSTDIR
    File /r "${FOLDER}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut /NoWorkingDir "$SMPROGRAMS\regdesk.lnk" "$INSTDIR\regdesk.exe"

    WriteRegStr SHCTX "${CLASSES}\.regdesk" "" regdesk.project
    WriteRegStr SHCTX "${CLASSES}\regdesk.project" "" "regdesk project"
    WriteRegStr SHCTX "${CLASSES}\regdesk.project\DefaultIcon" "" "$INSTDIR\regdesk.exe,0"
    WriteRegStr SHCTX "${CLASSES}\regdesk.project\shell\open\command" "" '"$INSTDIR\regdesk.exe" "%1"'
    !insertmacro RefreshIcons

    WriteRegStr SHCTX "${ENTRY}" DisplayName regdesk
    WriteRegStr SHCTX "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr SHCTX "${ENTRY}" DisplayIcon "$INSTDIR\regdesk.exe,0"
    WriteRegStr SHCTX "${ENTRY}" InstallLocation $INSTDIR
    WriteRegStr SHCTX "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr SHCTX "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD SHCTX "${ENTRY}" EstimatedSize ${KILOBYTES}
    WriteRegDWORD SHCTX "${ENTRY}" NoModify 1
    WriteRegDWORD SHCTX "${ENTRY}" NoRepair 1
SectionEnd

Function un.onInit
    !insertmacro ReadRights
    ReadRegStr $0 HKLM "${ENTRY}" InstallLocation
    ${If} $0 == $INSTDIR
        SetShellVarContext all
        ${If} $IsAdministrator != 1
            !insertmacro Refuse "Only an administrator can remove regdesk from this computer."
        ${EndIf}
    ${EndIf}
FunctionEnd

Section Uninstall
    !insertmacro RefuseIfOpen $INSTDIR
    !include "${REMOVALS}"
    Delete "$INSTDIR\uninstall.exe"
    RMDir $INSTDIR

    ; A copied folder's uninstaller must leave the installed regdesk's entries alone.
    ReadRegStr $0 SHCTX "${ENTRY}" InstallLocation
    ${If} $0 == $INSTDIR
        Delete "$SMPROGRAMS\regdesk.lnk"
        DeleteRegKey SHCTX "${CLASSES}\.regdesk"
        DeleteRegKey SHCTX "${CLASSES}\regdesk.project"
        DeleteRegKey SHCTX "${ENTRY}"
        !insertmacro RefreshIcons
    ${EndIf}
SectionEnd
