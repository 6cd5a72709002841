' Hands each click to Python, and does not wait. VBA source is not Unicode, so text travels as hex.
Option Explicit

' The build records the interpreter here, where no workbook can change it.
Private Const INTERPRETER As String = "{interpreter}"
Private Const PRODUCT As String = "Chainsheet"
Private Const REINSTALL As String = "Run 'chainsheet addin install' again, then restart Excel."

Public Sub ChainsheetClick(control As Object)
    Launch control.Id
End Sub

Public Sub ChainsheetPick(control As Object, itemId As String, itemIndex As Integer)
    Launch itemId
End Sub

Public Sub Auto_Open()
    Application.OnKey "^+k", "ChainsheetValidate"
    Application.OnKey "^+r", "ChainsheetRun"
    Application.OnKey "^+j", "ChainsheetPreview"
    Application.OnKey "^+q", "ChainsheetCancel"
    Application.OnKey "^+n", "ChainsheetAddStep"
    Application.OnKey "^+d", "ChainsheetEnable"
    Application.OnKey "^+m", "ChainsheetPanel"
End Sub

Public Sub ChainsheetValidate()
    Launch "validate"
End Sub

Public Sub ChainsheetRun()
    Launch "run"
End Sub

Public Sub ChainsheetPreview()
    Launch "preview"
End Sub

Public Sub ChainsheetCancel()
    Launch "cancel"
End Sub

Public Sub ChainsheetAddStep()
    Launch "add_step"
End Sub

Public Sub ChainsheetEnable()
    Launch "enable"
End Sub

Public Sub ChainsheetPanel()
    Launch "panel"
End Sub

Private Sub Launch(ByVal button As String)
    Dim request As String
    If ActiveWorkbook Is Nothing Then
        MsgBox "Open a workbook first. If it is in Protected View, click Enable Editing.", vbInformation, PRODUCT
        Exit Sub
    End If
    request = button & "." & ToHex(ActiveWorkbook.FullName) & "." & ToHex(ActiveSheet.Name) & "." & _
        SelectedCells() & "." & ExcelWindow()
    On Error GoTo Failed
    Application.StatusBar = "Chainsheet: starting. If nothing happens, run 'chainsheet doctor'."
#If Mac = False Then
    Shell """" & FromHex(INTERPRETER) & """ -P -m chainsheet click " & request, vbNormalFocus
#Else
    If AppleScriptTask("chainsheet.applescript", "startClick", request) <> "started" Then Err.Raise 53
#End If
    Exit Sub
Failed:
    Explain Err.Number, Err.Description
End Sub

Private Sub Explain(ByVal code As Long, ByVal reason As String)
    Application.StatusBar = False
    If code = 53 Or code = 76 Then
        MsgBox "Python is no longer at " & FromHex(INTERPRETER) & ". " & REINSTALL, vbExclamation, PRODUCT
    Else
        MsgBox "Excel could not start Python (" & reason & "). " & REINSTALL & vbLf & vbLf & _
            "If your organisation stops Excel from starting programs, use 'chainsheet panel' " & _
            "and 'chainsheet run' from a terminal.", vbExclamation, PRODUCT
    End If
End Sub

' The address of a whole selection is cut short when it has many areas. A chart sheet has no cells.
Private Function SelectedCells() As String
    Dim area As Object
    Dim addresses As String
    On Error GoTo NoCells
    For Each area In ActiveWindow.RangeSelection.Areas
        addresses = addresses & "," & area.Address(False, False)
    Next area
NoCells:
    SelectedCells = Mid(addresses, 2)
End Function

' Tells this Excel from any other that is running. Only Windows has window handles.
Private Function ExcelWindow() As String
    Dim host As Object
    Set host = Application
    ExcelWindow = "0"
    On Error Resume Next
    ExcelWindow = CStr(host.Hwnd)
End Function

Private Function ToHex(ByVal plain As String) As String
    Dim position As Long
    Dim digits As String
    For position = 1 To Len(plain)
        digits = digits & Right("000" & Hex(AscW(Mid(plain, position, 1))), 4)
    Next position
    ToHex = digits
End Function

Private Function FromHex(ByVal digits As String) As String
    Dim position As Long
    Dim plain As String
    For position = 1 To Len(digits) Step 4
        plain = plain & ChrW(CLng("&H" & Mid(digits, position, 4)))
    Next position
    FromHex = plain
End Function
